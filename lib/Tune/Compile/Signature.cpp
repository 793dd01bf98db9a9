//===- Signature.cpp - Fits arguments to a kernel -------------------------===//

#include "coexec/Tune/Compile/Signature.h"
#include "coexec/Support/KernelName.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/Demangle/Demangle.h"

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
  auto Next = Launch.Arguments.begin();
  for (const auto [Index, Param] : enumerate(Kernel.Parameters)) {
    for (uint64_t Filled = 0; Filled < Param.Bytes; ++Next) {
      if (Next == Launch.Arguments.end())
        return createStringError("arguments: they do not fill parameter " +
                                 Twine(Index + 1) + " of " +
                                 Twine(Kernel.Parameters.size()));
      const uint64_t Start = alignTo(Filled, Next->passedBytes());
      const bool IsScalar = Param.Bytes <= sizeof(void *);
      if ((IsScalar ? Next->passedBytes() != Param.Bytes
                    : Start + Next->passedBytes() > Param.Bytes) ||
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
  Launch.Symbol = Kernel.Symbol;
  Launch.ArgumentBytes = Kernel.ArgumentBytes;
  Launch.StaticLds = Kernel.StaticLds;
  return Launch;
}

Expected<std::vector<KernelMetadata>> readSignatures(StringRef Image) {
  Expected<std::vector<KernelMetadata>> All = readKernelMetadata(Image);
  if (!All)
    return createStringError("the compiler gave no code object: " +
                             toString(All.takeError()));
  if (All->empty())
    return createStringError("it defines no kernel");
  return All;
}

Expected<KernelMetadata> findSignature(StringRef Image, StringRef Name) {
  Expected<std::vector<KernelMetadata>> All = readSignatures(Image);
  if (!All)
    return All.takeError();
  const auto Matches = [&](const KernelMetadata &S) {
    return matchesKernelName(S.Symbol, Name);
  };
  const size_t Count = count_if(*All, Matches);
  if (Count == 1)
    return *find_if(*All, Matches);
  const auto Readable = [](const KernelMetadata &S) {
    return demangle(S.Symbol);
  };
  return createStringError("kernel: '" + Name + "' names " +
                           (Count == 0 ? "none" : "several") + " of " +
                           join(map_range(*All, Readable), "; "));
}

} // namespace coexec::tune
