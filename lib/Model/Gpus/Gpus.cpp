//===- Gpus.cpp - Finds a GPU's table -------------------------------------===//

#include "coexec/Model/GpuTables.h"
#include "coexec/Model/Targets.h"
#include "coexec/Support/TargetId.h"
#include "llvm/ADT/STLExtras.h"
#include <iterator>
#include <vector>

using namespace llvm;

namespace coexec {

ArrayRef<Gpu> allGpus() {
  // Never destroyed, since a host may still be compiling while it exits.
  static const auto *const Gpus = [] {
    auto *All = new std::vector<Gpu>;
    for (const bool Generic : {false, true})
      for (const ArrayRef<Gpu> Table :
           {tables::cdnaGpus(), tables::wave32Gpus()})
        copy_if(Table, std::back_inserter(*All),
                [&](const Gpu &G) { return G.Members.empty() != Generic; });
    return All;
  }();
  return *Gpus;
}

const Gpu *findGpu(StringRef Name) {
  const ArrayRef<Gpu> Gpus = allGpus();
  const auto *Found =
      find_if(Gpus, [&](const Gpu &G) { return G.Name == processorOf(Name); });
  return Found == Gpus.end() ? nullptr : Found;
}

SmallVector<const Gpu *> membersOf(const Gpu &Target) {
  if (Target.Members.empty())
    return {&Target};
  return to_vector(map_range(Target.Members, findGpu));
}

bool isGeneric(StringRef Target) {
  const Gpu *G = findGpu(Target);
  return G && !G->Members.empty();
}

bool runsOn(StringRef Target, StringRef Device) {
  const Gpu *G = findGpu(Target);
  const auto Own = expectedToOptional(TargetId::parse(Target));
  const auto Other = expectedToOptional(TargetId::parse(Device));
  return Own && Other && Own->agreesWith(*Other) &&
         (Own->Processor == Other->Processor ||
          (G && is_contained(G->Members, Other->Processor)));
}

} // namespace coexec
