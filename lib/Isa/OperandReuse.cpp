//===- OperandReuse.cpp - Where a WMMA keeps its reuse bits ---------------===//

#include "coexec/Isa/OperandReuse.h"
#include "coexec/Model/Classifier.h"

using namespace llvm;

namespace coexec {

std::optional<unsigned> findReuseOperand(const Gpu &G, StringRef Opcode,
                                         const MCInstrDesc &Desc) {
  if (!G.HasOperandReuse || !isMatrixOpcode(Opcode))
    return std::nullopt;
  const bool IsScaled = Opcode.contains("_SCALE");
  if (Opcode.contains("F4_") && !IsScaled)
    return std::nullopt;
  unsigned Index = Desc.getNumOperands();
  while (Desc.operands()[Index - 1].RegClass < 0)
    --Index;
  // These modifiers come between the last register and the bits.
  Index += Opcode.starts_with("V_SWMMAC") ? 1 : 0; // index_key
  Index += Opcode.contains("_IU8") ? 1 : 0;        // clamp
  Index += Opcode.contains("F8F6F4") ? 2 : 0;      // The formats of A and B.
  Index += IsScaled ? 4 : 0; // The rows and the formats of both scales.
  return Index;
}

} // namespace coexec
