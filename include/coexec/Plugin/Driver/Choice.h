//===- Choice.h - Runs the guard on a real function -------------*- C++ -*-===//

#ifndef COEXEC_PLUGIN_DRIVER_CHOICE_H
#define COEXEC_PLUGIN_DRIVER_CHOICE_H

#include "coexec/Plugin/Driver/Guard.h"
#include "coexec/Plugin/Driver/Trial.h"

namespace coexec {

/// Tries the plans that start at \p When, where the function now is. Returns
/// whether \p Result is final; if not, call again after allocation.
bool choosePlan(Stage When, const Subject &Function, Choice &Result);

} // namespace coexec

#endif // COEXEC_PLUGIN_DRIVER_CHOICE_H
