//===- Resources.cpp - What a function takes of a SIMD --------------------===//

#include "coexec/Judge/Resources.h"
#include "coexec/Support/Text.h"
#include "llvm/Support/FormatVariadic.h"
#include "llvm/Support/MathExtras.h"

using namespace llvm;

namespace coexec {

Resources::Resources(const Gpu &G, const Launch &L, unsigned VectorRegisters,
                     uint64_t ScratchBytes)
    : VectorRegisters(VectorRegisters), ScratchBytes(ScratchBytes), Launched(L),
      Waves(residencyOf(G, L, VectorRegisters)),
      RegisterLimit(registersForSameWaves(G, L, VectorRegisters)) {}

std::string findExcess(const Resources &Ours, const Resources &Allowed) {
  if (Ours.ScratchBytes > Allowed.ScratchBytes)
    return formatv("it needs {0} bytes of scratch, against {1}",
                   Ours.ScratchBytes, Allowed.ScratchBytes);
  if (Ours.Waves.waves() < Allowed.Waves.waves())
    return formatv("it fits {0}, against {1}",
                   counted(Ours.Waves.waves(), "wave"), Allowed.Waves.waves());
  if (Ours.VectorRegisters > Allowed.RegisterLimit)
    return formatv("its {0} registers fit fewer waves than {1} on some GPU or "
                   "in some workgroup that may run it",
                   Ours.VectorRegisters, Allowed.RegisterLimit);
  const auto &Mine = Ours.BesideUnknownCallee;
  const auto &Theirs = Allowed.BesideUnknownCallee;
  if (Mine && Theirs && Allowed.Waves.Groups > 1 &&
      (Mine->Vgprs > alignTo(Theirs->Vgprs, 4) || Mine->Agprs > Theirs->Agprs))
    return "its registers might fit fewer waves beside a callee's that are not "
           "known";
  return "";
}

} // namespace coexec
