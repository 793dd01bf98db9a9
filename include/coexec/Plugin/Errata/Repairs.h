//===- Repairs.h - Mends what LLVM's late passes get wrong ------*- C++ -*-===//
//
// docs/errata.md lists the faults. Each repair runs right after the pass that
// it names. They work from the model's tables and share no logic with the
// verifier, which judges the result. Only the repairs for assembly and for
// async marks call the verifier, since the model knows too little about those.
//
//===----------------------------------------------------------------------===//

#ifndef COEXEC_PLUGIN_ERRATA_REPAIRS_H
#define COEXEC_PLUGIN_ERRATA_REPAIRS_H

#include "coexec/Isa/InstructionSet.h"
#include "coexec/Verify/Baseline.h"
#include "llvm/Analysis/AliasAnalysis.h"
#include "llvm/CodeGen/MachineFunction.h"

namespace llvm {
class LiveIntervals;
class LiveStacks;
} // namespace llvm

namespace coexec {

/// What the repairs of one function share.
struct RepairContext {
  explicit RepairContext(InstructionSet &Isa) : Isa(Isa) {}

  InstructionSet &Isa;
  /// Null for stock's own code, and where there was no trial compile.
  const verify::Baseline *Stock = nullptr;
  /// Set by the pass that runs each repair.
  llvm::AAResults *Aliases = nullptr;
  /// Likewise, but only while registers are being allocated.
  llvm::LiveIntervals *Intervals = nullptr;
  llvm::LiveStacks *Slots = nullptr;
  /// Instructions that claim to write EXEC, each with its true opcode.
  std::vector<std::pair<llvm::MachineInstr *, unsigned>> InPrologues;
  /// Instructions that emit nothing, and keep the next pass from a mistake.
  std::vector<llvm::MachineInstr *> Markers;
  /// Those of them that stand for a wait that a fence asked for.
  llvm::DenseMap<const llvm::MachineInstr *, WaitCounts> FenceWaits;
};

struct Repair {
  llvm::StringRef Name; ///< For -coexec-skip-repairs. Its steps share one.
  llvm::StringRef Hook; ///< The pass of LLVM's that it follows.
  void (*Run)(llvm::MachineFunction &, RepairContext &);
};

/// Those with the same hook run in this order.
llvm::ArrayRef<Repair> allRepairs();

/// Where to add what must come before \p MI: ahead of its whole bundle, or of
/// all the branches that end its block.
llvm::MachineBasicBlock::iterator placeBefore(llvm::MachineInstr &MI);

/// Makes the constant \p Value a virtual register, which a new \p Move sets.
void moveToRegister(llvm::MachineOperand &Value, const llvm::MCInstrDesc &Move);

/// Adds \p States wait states before \p Place, of the kind that the GPU counts.
void padBefore(llvm::MachineBasicBlock &MBB,
               llvm::MachineBasicBlock::iterator Place,
               const llvm::DebugLoc &Line, InstructionSet &Isa,
               unsigned States);

/// Whether \p MI is an s_setreg of MODE.
bool writesMode(const llvm::MachineInstr &MI);

/// After instruction selection: expands the pseudo instructions that it has
/// not.
void expandSkippedPseudos(llvm::MachineFunction &MF, RepairContext &Context);

/// After instruction selection: a copy that names a pointer outside LDS for its
/// end in LDS names none any more.
void forgetFalseCopyTargets(llvm::MachineInstr &MI, InstructionSet &Isa);

/// Before the last peephole: marks each block with a product, so that it keeps
/// its branch for "no lanes".
void keepSkipsOfProducts(llvm::MachineFunction &MF, RepairContext &Context);

/// After allocation: nothing kills a part of what a copy that may be sunk
/// reads.
void clearKillsAfterCopies(llvm::MachineFunction &MF, RepairContext &Context);

/// Once copies are moves: none kills a tuple that a later move refills, since
/// LLVM may make swaps of them.
void clearKillsBeforeSwaps(llvm::MachineFunction &MF, RepairContext &Context);

/// After instruction selection: tells LLVM of each SCC and VCC that a statement
/// overwrites without a clobber, before any pass moves the statement.
void declareClobbers(llvm::MachineInstr &MI, InstructionSet &Isa);

/// After instruction selection: copies each source of packed f32 whose
/// selector gfx950 mishandles, unless swapping two sources will do.
void copyFaultySelections(llvm::MachineInstr &MI, InstructionSet &Isa);
/// Swaps them, once nothing commutes instructions any more.
void swapFaultySelections(llvm::MachineInstr &MI, InstructionSet &Isa);

/// After instruction selection: a product that became a v_fma_mix gets -0 as
/// its addend, which keeps the sign of a zero.
void keepSignsOfZeros(llvm::MachineInstr &MI, InstructionSet &Isa);

/// After LLVM's waits: orders each global_wb and global_inv with the accesses.
void awaitCacheOperations(llvm::MachineFunction &MF, RepairContext &Context);

/// After instruction selection: gives each s_monitor_sleep an end.
void boundEndlessSleeps(llvm::MachineInstr &MI, InstructionSet &Isa);

/// After the last folding of operands: makes bf16 arithmetic get the inline
/// constants that LLVM meant.
void repairBf16Constants(llvm::MachineFunction &MF, RepairContext &Context);

/// Before VGPRs are allocated: keeps their copies and spills below each restore
/// of EXEC. The next repair undoes what that takes.
void extendPrologues(llvm::MachineFunction &MF, RepairContext &Context);
void shortenPrologues(llvm::MachineFunction &MF, RepairContext &Context);

/// Takes out the context's markers, once the pass that they were for has run.
void removeMarkers(llvm::MachineFunction &MF, RepairContext &Context);

/// Before amdgpu-rewrite-agpr-copy-mfma: keeps it from turning a spill slot
/// that some path leaves undefined into a register, with markers.
void pinPartlyDefinedSlots(llvm::MachineFunction &MF, RepairContext &Context);

/// Before si-post-ra-bundler: a spilled register that has no value gets an
/// IMPLICIT_DEF of all its parts, since within a bundle one part is not enough.
void widenUndefinedSpills(llvm::MachineFunction &MF, RepairContext &Context);

/// Before gcn-create-vopd: keeps apart what would become a faulty dual
/// instruction, with markers.
void separateFaultyPairs(llvm::MachineFunction &MF, RepairContext &Context);

/// After si-memory-legalizer: records the waits that fences became, since LLVM
/// may drop them by mistake.
void markFenceWaits(llvm::MachineFunction &MF, RepairContext &Context);

/// After si-insert-waitcnts: adds or tightens the waits that a register, a
/// fence or stock's code calls for.
void repairWaits(llvm::MachineFunction &MF, RepairContext &Context);

/// LLVM 23 lets a branch stand in for s_wait_xcnt, and may then delete it if it
/// only skips inactive lanes. This puts the wait back.
void drainTranslationsAtSkips(llvm::MachineFunction &MF,
                              RepairContext &Context);

/// Makes each wait for an async mark cover the copies before that mark.
void repairMarkWaits(llvm::MachineFunction &MF, RepairContext &Context);

/// Waits before each tensor copy that could be one too many in flight.
void limitTensorCopies(llvm::MachineInstr &MI, InstructionSet &Isa);

/// After the hazard recogniser: pads what is still too close on any path.
void padMissedHazards(llvm::MachineFunction &MF, RepairContext &Context);

/// After amdgpu-wait-sgpr-hazards: pads the hazards that LLVM has missed
/// because it does not read assembly.
void padAroundAssembly(llvm::MachineFunction &MF, RepairContext &Context);

/// Clears the operand-reuse bits that the final order does not bear out.
void clearFalseReuse(llvm::MachineInstr &MI, InstructionSet &Isa);

/// Starts a gfx1250 kernel as the hardware requires.
void addEntrySequence(llvm::MachineFunction &MF, RepairContext &Context);

/// Before amdgpu-lower-vgpr-encoding, which lifts an s_set_vgpr_msb over a
/// barrier, and by mistake over one more instruction. A marker that emits
/// nothing stops the lifting.
void anchorBankSwitches(llvm::MachineFunction &MF, RepairContext &Context);

/// After that pass: makes the banks survive each write of MODE.
void guardBanksFromModeWrites(llvm::MachineFunction &MF,
                              RepairContext &Context);

/// After branch relaxation: replaces each s_add_pc_i64.
void replaceRelativeJumps(llvm::MachineFunction &MF, RepairContext &Context);

} // namespace coexec

#endif // COEXEC_PLUGIN_ERRATA_REPAIRS_H
