//===- Settings.h - What the user asked for, for one function ---*- C++ -*-===//
//
// Each setting is a flag and a function attribute of the same name. The
// attribute wins.
//
//===----------------------------------------------------------------------===//

#ifndef COEXEC_PLUGIN_OPTIONS_SETTINGS_H
#define COEXEC_PLUGIN_OPTIONS_SETTINGS_H

#include "coexec/Judge/StatedLaunch.h"
#include "coexec/Schedule/Search/Search.h"
#include "llvm/IR/Function.h"
#include "llvm/Support/Error.h"

namespace coexec {

struct Settings {
  Effort Level = Effort::Default;
  std::string Ordering;    ///< Empty: all compete.
  llvm::StringRef AlsoTry; ///< A strategy of LLVM's that always competes.
  std::optional<unsigned> DynamicLds; ///< Bytes.
  unsigned BlockSize = 0;             ///< Work-items; 0 if not stated.
  std::optional<TripRange> Trips;
  unsigned Waves = 0;          ///< Per SIMD; 0: work it out.
  unsigned RegisterBudget = 0; ///< 0: up to the occupancy step.
  /// What another compiler's code achieves, and so ours has to.
  unsigned MaxScratch = std::numeric_limits<unsigned>::max(); ///< Bytes.
  unsigned MinWaves = 0;
  /// Empty: only hints about speed, and only for a clear gain.
  std::optional<bool> OverruleHints;
  bool LiftsWaves = false;
  bool LdsOnlyBarriers = false;
  bool Repair = false;
  bool FatalChecks = false;
  bool Trace = false;
  std::vector<llvm::StringRef> SkippedRepairs;
  std::vector<llvm::StringRef> SkippedTransforms;
  Heuristics Constants;
  std::string DumpDirectory;
  std::string ModelFile;
};

StatedLaunch statedLaunchOf(const Settings &Asked);

/// Call before the command line is parsed.
void registerFlags();

/// Whether \p Name is one of our attributes, or one that picks a strategy.
bool isSetting(llvm::StringRef Name);

/// Those on the command line, with their values.
llvm::SmallVector<std::pair<llvm::StringRef, llvm::StringRef>> givenFlags();

/// Whether \p F is to be repaired and verified even if it is not scheduled.
bool asksForRepair(const llvm::Function &F);

bool forbidsPostRAScheduling(const llvm::Function &F);

/// Of LLVM's flag, and of its function attribute.
constexpr llvm::StringRef ExpertModeName = "amdgpu-expert-scheduling-mode";

/// Whether the flag or the attribute asks for it. We never do so ourselves,
/// since users report faults with it on some steppings.
bool asksForExpertMode(const llvm::Function &F);

/// The tuned file for \p F, or nothing. Only the first call gets it, since the
/// file need not exist where the IR is linked.
std::string takeTunedFile(llvm::Function &F);

llvm::Expected<Settings> readSettings(const llvm::Function &F);

} // namespace coexec

#endif // COEXEC_PLUGIN_OPTIONS_SETTINGS_H
