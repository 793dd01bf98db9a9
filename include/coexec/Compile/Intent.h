//===- Intent.h - What the user asks of each function -----------*- C++ -*-===//
//
// Flags, attributes, annotations and tuned entries are read here by the
// plugin's own code. So two code objects are judged under the very launch and
// model that the scheduler worked for.
//
//===----------------------------------------------------------------------===//

#ifndef COEXEC_COMPILE_INTENT_H
#define COEXEC_COMPILE_INTENT_H

#include "coexec/Analyze/Contest.h"
#include "coexec/Plugin/Options/Requests.h"
#include "llvm/ADT/StringMap.h"

namespace coexec {

struct FunctionIntent {
  llvm::Function *Ir = nullptr; ///< Code generation may delete it.
  StatedLaunch Launched;
  std::string ModelFile;
  std::optional<Tuning> Tuned;
  std::string Fault; ///< What is wrong with its own settings, if anything.
  /// It uses dynamic LDS, and nothing says how much.
  bool LacksLdsSize = false;
  /// Its own symbol and those of the functions that it may call.
  std::vector<std::string> Reached;
};

/// Fails if a setting that a flag gives is wrong, or its model file is.
llvm::Error checkSettingFlags();

struct Intent {
  /// Applies the requests to \p M, which may be empty if the IR is unreadable.
  /// \p Object is any build of it.
  static llvm::Expected<Intent> read(llvm::Module &M, llvm::StringRef Object);

  /// Each function that \p IsWanted accepts, or all, under its launch and
  /// model.
  llvm::Expected<JudgedObject> decode(llvm::StringRef Object,
                                      NameFilter IsWanted = nullptr) const;

  const FunctionIntent &of(llvm::StringRef Symbol) const;

  llvm::StringMap<FunctionIntent> Functions;
  FunctionIntent ByFlags; ///< For a symbol that the module lacks.
};

} // namespace coexec

#endif // COEXEC_COMPILE_INTENT_H
