//===- Candidates.h - The ways to compile a kernel --------------*- C++ -*-===//
//
// A candidate is its name: "stock", a strategy such as "max-ilp", or "coexec"
// with settings, as in "coexec:effort=max:ordering=load-bound".
//
//===----------------------------------------------------------------------===//

#ifndef COEXEC_TUNE_CANDIDATES_H
#define COEXEC_TUNE_CANDIDATES_H

#include "llvm/Support/Error.h"
#include <map>
#include <vector>

namespace coexec::tune {

constexpr llvm::StringLiteral Stock = "stock";
constexpr llvm::StringLiteral PlainCoExec = "coexec";

using Attributes = std::map<std::string, std::string>;

llvm::Error checkCandidate(llvm::StringRef Name);

/// Whether our scheduler has to run.
bool isOurs(llvm::StringRef Candidate);

/// What selects it. Each is a flag too.
Attributes attributesOf(llvm::StringRef Candidate, uint64_t DynamicLds);

struct Prospects {
  bool HasMatrixWork = false;
  unsigned StockRegisters = 0;
  unsigned LlvmMajor = 0;
  bool Thorough = false;
};

/// All but stock, the simplest first.
std::vector<std::string> proposeCandidates(const Prospects &Given);

} // namespace coexec::tune

#endif // COEXEC_TUNE_CANDIDATES_H
