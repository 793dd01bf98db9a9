//===- Candidates.h - The ways to compile a kernel --------------*- C++ -*-===//
//
// A candidate is identified by its name: "stock", one of LLVM's strategies such
// as "max-ilp", or "coexec" with settings. The name translates to the function
// attributes that select it, so "coexec:effort=max" becomes
//
//   "amdgpu-sched-strategy"="coexec" "coexec-effort"="max"
//
// Any of them may end in "+expert", which turns on LLVM's expert scheduling
// mode. All but stock get our repairs, as they do from a tuned file, and
// "repaired" is LLVM's default strategy with nothing more.
//
//===----------------------------------------------------------------------===//

#ifndef COEXEC_TUNE_COMPILE_CANDIDATES_H
#define COEXEC_TUNE_COMPILE_CANDIDATES_H

#include "llvm/Support/Error.h"
#include <map>
#include <vector>

namespace coexec::tune {

constexpr llvm::StringLiteral Stock = "stock";
constexpr llvm::StringLiteral PlainCoExec = "coexec";
constexpr llvm::StringLiteral Repaired = "repaired";
constexpr llvm::StringLiteral ExpertSuffix = "+expert";
constexpr llvm::StringLiteral StrategyAttribute = "amdgpu-sched-strategy";
constexpr llvm::StringLiteral ExpertAttribute = "amdgpu-expert-scheduling-mode";

using AttributeMap = std::map<std::string, std::string>;

llvm::Error checkCandidate(llvm::StringRef Name);

/// Whether the candidate is CoExec's scheduler, with any settings.
bool isCoExec(llvm::StringRef Candidate);

/// The function attributes that select \p Candidate, and state its launch. Each
/// has a flag of the same name. \p ModelFile may be empty.
AttributeMap attributesOf(llvm::StringRef Candidate, uint64_t DynamicLds,
                          llvm::StringRef ModelFile);

/// Whether they let code cross a sched_barrier, which may guard correctness.
bool ignoresBarriers(const AttributeMap &Attributes);

/// Whether they override the author in a way that the model cannot judge.
bool mustBeMeasured(const AttributeMap &Attributes);

/// Leaves out stock. Simpler candidates come first, and so win ties.
/// \p StockRegisters is the most of any kernel with matrix work, or else 0.
std::vector<std::string> proposeCandidates(uint64_t StockRegisters,
                                           unsigned LlvmMajor, bool Thorough);

/// Appends stock and each of \p Names in expert mode. They come last, so the
/// mode wins only where it gains something.
void addExpertCandidates(std::vector<std::string> &Names);

} // namespace coexec::tune

#endif // COEXEC_TUNE_COMPILE_CANDIDATES_H
