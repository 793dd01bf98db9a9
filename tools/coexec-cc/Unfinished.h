//===- Unfinished.h - Commands that stop before GPU code --------*- C++ -*-===//

#ifndef COEXEC_CC_UNFINISHED_H
#define COEXEC_CC_UNFINISHED_H

#include "Compile.h"

namespace coexec {

/// Names the source and the GPU of the first job that has them.
std::string subjectOf(const launch::DriverPlan &Plan);

/// Runs \p AsGiven, for which we can do nothing. If \p Plan does compile for a
/// GPU, one line says why.
int runUnchanged(const CommandLine &AsGiven, const Request &Compile,
                 const launch::DriverPlan &Plan);

} // namespace coexec

#endif // COEXEC_CC_UNFINISHED_H
