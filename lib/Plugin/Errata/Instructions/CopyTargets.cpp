//===- CopyTargets.cpp - Where a copy into LDS says that it writes --------===//
//
// GlobalISel may describe the write by the pointer that the copy reads from.
// Alias analysis then finds that it misses every access to LDS.
//
//===----------------------------------------------------------------------===//

#include "coexec/Plugin/Errata/Repairs.h"
#include "coexec/Plugin/Lowering/MachineRegion.h"
#include "llvm/IR/Constants.h"
#include "llvm/Support/AMDGPUAddrSpace.h"

using namespace llvm;

namespace coexec {

static bool namesOtherMemory(const MachineMemOperand *Place) {
  const Value *Pointer = Place->getValue();
  return Place->getAddrSpace() == AMDGPUAS::LOCAL_ADDRESS && Pointer &&
         (isa<UndefValue>(Pointer) ||
          Pointer->getType()->getPointerAddressSpace() !=
              AMDGPUAS::LOCAL_ADDRESS);
}

void forgetFalseCopyTargets(MachineInstr &MI, InstructionSet &) {
  if (!is(MI, OpcodeTrait::CopiesLds) ||
      none_of(MI.memoperands(), namesOtherMemory))
    return;
  MachineFunction &MF = *MI.getMF();
  SmallVector<MachineMemOperand *> Places(MI.memoperands());
  for (MachineMemOperand *&Place : make_filter_range(Places, namesOtherMemory))
    Place = MF.getMachineMemOperand(MachinePointerInfo(AMDGPUAS::LOCAL_ADDRESS),
                                    Place->getFlags(), Place->getSize(),
                                    Place->getBaseAlign(), Place->getAAInfo());
  MI.setMemRefs(MF, Places);
}

} // namespace coexec
