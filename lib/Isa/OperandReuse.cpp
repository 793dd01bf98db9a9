//===- OperandReuse.cpp - Where a WMMA keeps its reuse bits ---------------===//

#include "coexec/Isa/OperandReuse.h"

using namespace llvm;

namespace coexec {

std::optional<unsigned> findReuseOperand(const Gpu &G, OpcodeRef Opcode,
                                         const MCInstrDesc &Desc) {
  if (!G.HasOperandReuse || !Opcode->ModifiersBeforeReuse)
    return std::nullopt;
  unsigned Index = Desc.getNumOperands();
  while (Desc.operands()[Index - 1].RegClass < 0)
    --Index;
  return Index + *Opcode->ModifiersBeforeReuse;
}

} // namespace coexec
