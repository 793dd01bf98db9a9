//===- Signature.cpp - Fits arguments to a kernel -------------------------===//

#include "coexec/Tune/Compile/Signature.h"
#include "coexec/Support/KernelName.h"
#include "llvm/ADT/StringExtras.h"

using namespace llvm;

namespace coexec::tune {

Expected<Dispatch> bindArguments(const KernelMetadata &Kernel,
                                 Dispatch Launch) {
  COEXEC_ASSERT(Launch.Block.size() == 3, "a block has three extents");
  if (const uint64_t Items =
          Launch.Block[0] * Launch.Block[1] * Launch.Block[2];
      Items > Kernel.MaxWorkgroupSize)
    return createStringError("block: it has " + Twine(Items) +
                             " work-items, but the kernel allows " +
                             Twine(Kernel.MaxWorkgroupSize));
  Launch.Symbol = Kernel.Symbol;
  // ROCm 7.2 refuses arguments for a kernel that has only hidden ones.
  Launch.ArgumentBytes = Kernel.Parameters.empty() ? 0 : Kernel.ArgumentBytes;
  Launch.StaticLds = Kernel.StaticLds;
  if (Launch.Recorded)
    return Launch;
  auto Next = Launch.Arguments.begin();
  for (const auto [Index, Param] : enumerate(Kernel.Parameters)) {
    for (uint64_t Filled = 0; Filled < Param.Bytes; ++Next) {
      if (Next == Launch.Arguments.end())
        return createStringError("arguments: they do not fill parameter " +
                                 Twine(Index + 1) + " of " +
                                 Twine(Kernel.Parameters.size()));
      const uint64_t Start = alignTo(Filled, Next->passedBytes());
      if (Start + Next->passedBytes() > Param.Bytes ||
          (Param.IsPointer && Next->Kind == ArgumentKind::Value))
        return createStringError(
            "arguments: '" + Next->Name + "' does not fit parameter " +
            Twine(Index + 1) + ", which is " +
            (Param.IsPointer ? "a pointer" : utostr(Param.Bytes) + " bytes"));
      Next->Offset = Param.Offset + Start;
      Filled = Start + Next->passedBytes();
    }
  }
  if (Next != Launch.Arguments.end())
    return createStringError("arguments: '" + Next->Name +
                             "' is beyond the kernel's " +
                             Twine(Kernel.Parameters.size()) + " parameters");
  return Launch;
}

Expected<std::vector<KernelMetadata>> readSignatures(StringRef Image) {
  Expected<std::vector<KernelMetadata>> All = readKernelMetadata(Image);
  if (!All)
    return createStringError("the compiler gave no code object: " +
                             toString(All.takeError()));
  if (All->empty())
    return createStringError(DefinesNoKernel);
  return All;
}

Expected<KernelMetadata> findSignature(StringRef Image, StringRef Name) {
  Expected<std::vector<KernelMetadata>> All = readSignatures(Image);
  if (!All)
    return All.takeError();
  std::vector<std::string> Symbols;
  for (const KernelMetadata &Kernel : *All)
    Symbols.push_back(Kernel.Symbol);
  const std::vector<std::string> Found = findKernels(Symbols, Name);
  if (Found.size() == 1)
    return (*All)[find(Symbols, Found.front()) - Symbols.begin()];
  return createStringError("kernel: '" + Name + "' names " +
                           (Found.empty() ? "none of " + listKernels(Symbols)
                                          : "several: " + listKernels(Found)));
}

} // namespace coexec::tune
