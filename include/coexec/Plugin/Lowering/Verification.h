//===- Verification.h - Shows a machine function to the verifier -*- C++ -*-==//

#ifndef COEXEC_PLUGIN_LOWERING_VERIFICATION_H
#define COEXEC_PLUGIN_LOWERING_VERIFICATION_H

#include "coexec/Verify/Baseline.h"
#include "llvm/Analysis/AliasAnalysis.h"
#include "llvm/CodeGen/MachineFunction.h"

namespace coexec {

/// A function that LLVM's last machine pass is done with.
class FinalFunction {
public:
  /// Async marks take no time, so a view with them misjudges every distance.
  enum class Marks : uint8_t { Hidden, Shown };

  FinalFunction(const llvm::MachineFunction &MF, const Gpu &G,
                llvm::AAResults &AA, Marks AsyncMarks = Marks::Hidden);

  const verify::FinalCode &code() const { return Code; }
  /// One for each instruction of code(), so a statement may be there several
  /// times.
  llvm::ArrayRef<const llvm::MachineInstr *> instructions() const {
    return Instructions;
  }

  /// No order or padding of ours reaches into a statement.
  bool isWithinStatement(const verify::Finding &F) const {
    return F.Cause && *F.Cause < F.Index &&
           Instructions[*F.Cause] == Instructions[F.Index];
  }

  /// What later plans are held to, if this is stock's code.
  verify::Baseline makeBaseline();

  /// The first reason why this code must not ship; empty if there is none.
  std::string findFault(const verify::Baseline *Stock);

private:
  bool mayOverlap(unsigned First, unsigned Second, bool InLds);
  std::string findUnawaitedCopy() const;

  const llvm::MachineFunction &MF;
  llvm::AAResults &AA;
  llvm::BatchAAResults Aliases;
  verify::FinalCode Code;
  std::vector<verify::Origin> Origins;
  std::vector<const llvm::MachineInstr *> Instructions;
};

} // namespace coexec

#endif // COEXEC_PLUGIN_LOWERING_VERIFICATION_H
