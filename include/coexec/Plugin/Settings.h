//===- Settings.h - What the user asked for, for one function ---*- C++ -*-===//
//
// Each setting is a flag and a function attribute of the same name. The
// attribute wins.
//
//===----------------------------------------------------------------------===//

#ifndef COEXEC_PLUGIN_SETTINGS_H
#define COEXEC_PLUGIN_SETTINGS_H

#include "coexec/Schedule/Search.h"
#include "llvm/IR/Function.h"
#include "llvm/Support/Error.h"

namespace coexec {

struct Settings {
  Effort Level = Effort::Default;
  std::string Ordering;        ///< Empty: all compete.
  unsigned DynamicLds = 0;     ///< Bytes.
  unsigned Waves = 0;          ///< Per SIMD; 0: work it out.
  unsigned RegisterBudget = 0; ///< 0: up to the occupancy step.
  bool OverruleHints = false;
  bool KeepFences = false;
  bool FatalChecks = false;
  bool Trace = false;
  std::string DumpDirectory;
  std::string ModelFile;
};

bool isSelected(const llvm::Function &F);
bool forbidsPostRAScheduling(const llvm::Function &F);
llvm::Expected<Settings> readSettings(const llvm::Function &F);

} // namespace coexec

#endif // COEXEC_PLUGIN_SETTINGS_H
