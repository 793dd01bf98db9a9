//===- Remarks.h - Tells the user what happened -----------------*- C++ -*-===//

#ifndef COEXEC_PLUGIN_REMARKS_H
#define COEXEC_PLUGIN_REMARKS_H

#include "coexec/Plugin/Guard.h"
#include "coexec/Plugin/MachineRegion.h"

namespace coexec {

void warn(const llvm::Function &F, const llvm::Twine &Message);
void fail(const llvm::Function &F, const llvm::Twine &Message);

void reportRegion(Stage When, const MachineRegion &Where,
                  const RegionPlan &Chosen);
void reportVerdict(llvm::MachineFunction &MF, const Verdict &Reached);
void reportDeclined(llvm::MachineFunction &MF, const llvm::Twine &Reason);
void reportNarrowing(llvm::MachineFunction &MF, unsigned Proved,
                     unsigned Promised);
void reportAddedWaits(llvm::MachineBasicBlock &First, unsigned Places);
void reportPadding(llvm::MachineInstr &Padded, unsigned States);

} // namespace coexec

#endif // COEXEC_PLUGIN_REMARKS_H
