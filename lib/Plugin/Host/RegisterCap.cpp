//===- RegisterCap.cpp - Holds the allocator to an occupancy --------------===//

#include "coexec/Plugin/Host/RegisterCap.h"
#include "llvm/IR/Function.h"

using namespace llvm;

namespace coexec {

constexpr StringRef CapAttribute = "amdgpu-num-vgpr";

RegisterCap::RegisterCap(MachineFunction &MF, const Gpu &G, unsigned Limit) {
  if (MF.getFunction().hasFnAttribute(CapAttribute))
    return;
  // Where there are AGPRs, LLVM doubles the figure to cover both files.
  Limit = std::min<unsigned>(Limit, G.MaxVgprs + G.MaxAgprs) /
          (G.MaxAgprs != 0 ? 2 : 1);
  Capped = &MF.getFunction();
  Capped->addFnAttr(CapAttribute, std::to_string(Limit));
}

RegisterCap::~RegisterCap() {
  if (Capped)
    Capped->removeFnAttr(CapAttribute);
}

} // namespace coexec
