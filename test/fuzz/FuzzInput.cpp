//===- FuzzInput.cpp - libFuzzer on the formats that we read --------------===//

#include "coexec/Analyze/Report.h"
#include "coexec/Object/Input.h"
#include "coexec/Schedule/Problem/RegionFile.h"
#include "coexec/Schedule/Search/Search.h"

using namespace coexec;
using namespace llvm;

extern "C" int LLVMFuzzerTestOneInput(const uint8_t *Data, size_t Size) {
  const StringRef Bytes(reinterpret_cast<const char *>(Data), Size);
  if (Bytes.starts_with("{")) {
    BumpPtrAllocator Arena;
    StringSaver Names(Arena);
    SearchOptions Brief;
    Brief.Budget = SearchBudget(Effort::Default, 1e-4);
    if (const std::optional<Region> R =
            expectedToOptional(readRegion(Bytes, Names)))
      findOrder(*R, Brief);
    return 0;
  }
  if (const auto Kernels =
          expectedToOptional(readKernels({Bytes, "fuzz"}, {"gfx950", "", ""})))
    for (const Kernel &K : Kernels->Kernels)
      analyse(K, {std::nullopt, std::nullopt, true});
  return 0;
}
