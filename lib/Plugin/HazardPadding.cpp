//===- HazardPadding.cpp - Pads the hazards that LLVM missed --------------===//

#include "coexec/Plugin/HazardPadding.h"
#include "coexec/Model/Hazards.h"
#include "coexec/Plugin/Remarks.h"
#include "coexec/Plugin/Translator.h"
#include "llvm/CodeGen/MachineInstrBuilder.h"
#include "llvm/CodeGen/TargetInstrInfo.h"

using namespace llvm;

namespace coexec {
namespace {

class Padder {
public:
  Padder(MachineFunction &MF, InstructionSet &Isa)
      : MF(MF), G(Isa.gpu()), TII(*MF.getSubtarget().getInstrInfo()),
        Translate(Isa, MF) {
    for (const MachineBasicBlock &MBB : MF) {
      for (const MachineInstr &MI : MBB.instrs()) {
        if (MI.isMetaInstruction() || MI.isBundle() || MI.isInlineAsm())
          continue;
        Blocks[&MBB].push_back({&MI, Translate.translate(MI)});
      }
    }
  }

  bool run() {
    bool Changed = false;
    for (MachineBasicBlock &MBB : MF) {
      for (const auto &[Index, Current] : enumerate(Blocks[&MBB])) {
        Current.Added = missingStates(MBB, Index);
        if (Current.Added == 0)
          continue;
        insertPadding(const_cast<MachineInstr &>(*Current.MI), Current.Added);
        Changed = true;
      }
    }
    return Changed;
  }

private:
  struct Entry {
    const MachineInstr *MI;
    Instruction Model;
    unsigned Added = 0; ///< Wait states that we have put ahead of it.
  };

  /// Looks back along every path, as far as a hazard reaches.
  unsigned missingStates(const MachineBasicBlock &Start, size_t Index) const {
    const Instruction &Second = Blocks.find(&Start)->second[Index].Model;
    if (Second.Op.Is < Kind::Lds)
      return 0;
    struct Walk {
      const MachineBasicBlock *MBB;
      size_t Count; ///< Of its instructions that come before.
      unsigned States;
    };
    SmallVector<Walk> Walks{{&Start, Index, 0}};
    SmallDenseMap<const MachineBasicBlock *, unsigned> Nearest;
    unsigned Missing = 0;
    while (!Walks.empty()) {
      auto [MBB, Count, States] = Walks.pop_back_val();
      const auto Found = Blocks.find(MBB);
      const ArrayRef<Entry> Code =
          Found == Blocks.end() ? ArrayRef<Entry>() : ArrayRef(Found->second);
      for (const Entry &Earlier : reverse(Code.take_front(Count))) {
        if (States >= MaxWaitStates)
          break;
        if (Earlier.Model.Op.Is == Kind::Matrix) {
          const unsigned Needed = requiredWaitStates(G, Earlier.Model, Second);
          Missing = std::max(Missing, Needed - std::min(Needed, States));
        }
        States += providedWaitStates(G, Earlier.Model.Op) + Earlier.Added;
      }
      for (const MachineBasicBlock *Before : MBB->predecessors()) {
        unsigned &Best =
            Nearest.try_emplace(Before, MaxWaitStates).first->second;
        if (States < Best) {
          Best = States;
          Walks.push_back({Before, SIZE_MAX, States});
        }
      }
    }
    return Missing;
  }

  void insertPadding(MachineInstr &MI, unsigned States) {
    reportPadding(MI, States);
    MachineBasicBlock &MBB = *MI.getParent();
    // Ahead of the whole bundle, which only lengthens the distance.
    const MachineBasicBlock::iterator Place(getBundleStart(MI.getIterator()));
    if (!G.countsOnlyVectorWaitStates()) {
      TII.insertNoops(MBB, Place, States);
      return;
    }
    if (VectorNop == 0)
      while (TII.getName(VectorNop) != "V_NOP_e32")
        ++VectorNop;
    while (States-- > 0)
      BuildMI(MBB, Place, MI.getDebugLoc(), TII.get(VectorNop));
  }

  MachineFunction &MF;
  const Gpu &G;
  const TargetInstrInfo &TII;
  Translator Translate;
  DenseMap<const MachineBasicBlock *, std::vector<Entry>> Blocks;
  unsigned VectorNop = 0;
};

} // namespace

bool padMissedHazards(MachineFunction &MF, InstructionSet &Isa) {
  return Padder(MF, Isa).run();
}

} // namespace coexec
