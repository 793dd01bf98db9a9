//===- Contest.h - Our code object, against another compiler's --*- C++ -*-===//
//
// The judge compares one function with another. Where a code object is replaced
// as a whole, ours wins if some function of it does and no other loses.
//
//===----------------------------------------------------------------------===//

#ifndef COEXEC_ANALYZE_CONTEST_H
#define COEXEC_ANALYZE_CONTEST_H

#include "coexec/Judge/Verdict.h"
#include "coexec/Object/CodeObject.h"
#include <map>

namespace coexec {

/// Ends the name of our copy of a callee, in an object that has the compiler's
/// too.
constexpr llvm::StringRef OwnCopySuffix = ".coexec";

using LaunchFinder = llvm::function_ref<StatedLaunch(llvm::StringRef Symbol)>;

/// A code object, decoded once. Its functions are verified and timed when a
/// question first needs that. Threads may share it.
struct JudgedObject {
  /// An object without code has no functions. \p IsWanted may be null.
  static llvm::Expected<JudgedObject> read(llvm::StringRef Image,
                                           llvm::StringRef ModelFile,
                                           LaunchFinder LaunchOf,
                                           NameFilter IsWanted = nullptr);

  /// Null if it has no such function.
  const Contestant *find(llvm::StringRef Symbol) const;
  bool hasMatrixWork() const;
  /// These two are about \p Caller or any function that it is seen to call.
  bool reachesMatrixWork(const Contestant &Caller) const;
  bool reachesViolation(const Contestant &Caller) const;
  /// Names a violation and its function; empty if there is none.
  std::string findViolation(NameFilter IsWanted = nullptr) const;

  llvm::StringRef Image; ///< The caller keeps it alive.
  std::vector<std::shared_ptr<const Contestant>> Functions;
  std::vector<std::string> SkippedKernels; ///< Why each could not be read.
};

using FunctionVerdicts = std::map<std::string, Verdict, std::less<>>;

/// For each of ours that \p IsWanted accepts, or all of them.
FunctionVerdicts compareFunctions(const JudgedObject &Ours,
                                  const JudgedObject &Theirs,
                                  Criterion By = Criterion::Model,
                                  NameFilter IsWanted = nullptr);

/// Its gain and figures are those of the function that decides: the one with
/// the objection, or else the one that gains most.
struct ObjectVerdict : Verdict {
  FunctionVerdicts Functions = {};
};

/// Checks that both have the same interface, and compares the functions that
/// \p IsWanted accepts, or all of them.
ObjectVerdict compareObjects(const JudgedObject &Ours,
                             const JudgedObject &Theirs,
                             Criterion By = Criterion::Model,
                             NameFilter IsWanted = nullptr);

} // namespace coexec

#endif // COEXEC_ANALYZE_CONTEST_H
