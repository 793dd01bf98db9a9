//===- RegionFile.h - Saves and loads regions -------------------*- C++ -*-===//
//
// docs/architecture.md describes the format.
//
//===----------------------------------------------------------------------===//

#ifndef COEXEC_SCHEDULE_PROBLEM_REGIONFILE_H
#define COEXEC_SCHEDULE_PROBLEM_REGIONFILE_H

#include "coexec/Schedule/Problem/Region.h"
#include "llvm/Support/Error.h"

namespace coexec {

void writeRegion(const Region &R, llvm::raw_ostream &OS);

/// Creates the directory, and replaces any older file only once complete.
llvm::Error saveRegion(const Region &R, llvm::StringRef Path);

llvm::Expected<Region> readRegion(llvm::StringRef Text);

} // namespace coexec

#endif // COEXEC_SCHEDULE_PROBLEM_REGIONFILE_H
