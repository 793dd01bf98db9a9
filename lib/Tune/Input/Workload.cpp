//===- Workload.cpp - A recording, as the tuner sees it -------------------===//

#include "coexec/Tune/Input/Workload.h"
#include "coexec/Model/Targets.h"
#include "coexec/Support/Digest.h"
#include "coexec/Support/KernelName.h"
#include "coexec/Support/System/Files.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/ADT/StringMap.h"

using namespace llvm;

namespace coexec::tune {
namespace {

std::string describeExtents(ArrayRef<uint64_t> Extents) {
  while (Extents.size() > 1 && Extents.back() == 1)
    Extents = Extents.drop_back();
  return join(map_range(Extents, [](uint64_t E) { return utostr(E); }), "x");
}

/// The ends of the kernel's ranges stand for the launches that were not kept.
void addShapes(const RecordedKernel &Kernel, std::set<WorkgroupShape> &Shapes) {
  uint64_t Kept = 0;
  for (const RecordedLaunch &Launch : Kernel.Launches) {
    Shapes.insert({Launch.DynamicLds,
                   Launch.Block[0] * Launch.Block[1] * Launch.Block[2]});
    Kept += Launch.Count;
  }
  if (Kept < Kernel.Count && Kernel.LeastBlock != 0)
    Shapes.insert({{Kernel.LeastLds, Kernel.LeastBlock},
                   {Kernel.MostLds, Kernel.MostBlock}});
}

ArgumentValues valuesOf(const RecordedKernel &Kernel,
                        const RecordedLaunch &Launch) {
  const std::string Bytes = Launch.argumentBytes();
  ArgumentValues Values;
  for (const RecordedParameter &P : Kernel.Parameters) {
    std::string &Value = Values.emplace_back(Bytes.substr(P.Offset, P.Bytes));
    if (P.IsPointer && Value != std::string(P.Bytes, '\0'))
      Value.clear();
  }
  return Values;
}

} // namespace

Expected<Workload> Workload::read(StringRef Path, StringRef Gpu,
                                  const KernelChoice &Choice) {
  Workload W;
  W.Folder = absolutePath(Path);
  Expected<RecordingIndex> Index = Recording(Path).index();
  if (!Index)
    return Index.takeError();
  W.Kernels = std::move(Index->Kernels);
  if (W.Kernels.empty())
    return createStringError("the recording '" + Path + "' has no kernel");
  const auto Fitting = find_if(W.Kernels, [&](const RecordedKernel &K) {
    return runsOn(Gpu, K.Target);
  });
  W.Target = (Fitting == W.Kernels.end() ? W.Kernels.front() : *Fitting).Target;
  for (const RecordedKernel &K : W.Kernels)
    if (K.Target != W.Target)
      W.OtherTargets.insert(K.Target);
  erase_if(W.Kernels,
           [&](const RecordedKernel &K) { return K.Target != W.Target; });

  std::vector<std::string> Symbols;
  Symbols.reserve(W.Kernels.size());
  for (const RecordedKernel &K : W.Kernels)
    Symbols.push_back(K.Symbol);
  for (const std::string &Name : Choice.Names)
    if (findKernels(Symbols, Name).empty())
      return createStringError("the recording has no kernel '" + Name +
                               "', only " + listKernels(Symbols));
  const std::vector<std::string> Selected = Choice.select(Symbols);
  erase_if(W.Kernels, [&](const RecordedKernel &K) {
    return !is_contained(Selected, K.Symbol);
  });
  return W;
}

std::map<std::string, KernelLaunch> Workload::launches() const {
  std::map<std::string, KernelLaunch> All;
  for (const RecordedKernel &K : Kernels) {
    KernelLaunch &Own = All[withoutUnitId(K.Symbol).str()];
    addShapes(K, Own.Shapes);
    for (const RecordedLaunch &Launch : K.Launches)
      Own.Arguments.insert(valuesOf(K, Launch));
  }
  for (KernelLaunch &Launch : make_second_range(All))
    if (!Launch.Shapes.empty())
      Launch.DynamicLds = Launch.Shapes.begin()->DynamicLds;
  return All;
}

std::vector<ProblemSize>
Workload::sizesOf(ArrayRef<const RecordedKernel *> Namesakes) const {
  std::vector<ProblemSize> Sizes;
  StringMap<unsigned> Uses;
  for (const RecordedKernel *Kernel : Namesakes) {
    for (const RecordedLaunch &Launch : Kernel->Launches) {
      if (!whyNotReplayed(Launch).empty())
        continue;
      ProblemSize &Size = Sizes.emplace_back();
      Size.Label = describeShape(Launch);
      // The others differ in their arguments, which are the user's data.
      if (const unsigned Number = ++Uses[Size.Label]; Number > 1)
        Size.Label += " (" + utostr(Number) + ")";
      Size.Launches = Launch.Count;
      Size.Launch.Symbol = Kernel->Symbol;
      Size.Launch.Grid = Launch.grid();
      Size.Launch.Block = Launch.Block;
      Size.Launch.DynamicLds = Launch.DynamicLds;
      Size.Launch.Recorded = {Folder, launchId(*Kernel, Launch)};
    }
  }
  return Sizes;
}

std::string launchId(const RecordedKernel &Kernel, RecordedLaunch Launch) {
  Launch.Count = 0;
  return digestOf(Kernel.Symbol + toJsonText(Launch));
}

std::string whyNotReplayed(const RecordedLaunch &Launch) {
  if (Launch.IsCooperative)
    return "it is cooperative";
  if (!Launch.Memory.empty())
    return "";
  return Launch.Caveats.empty() ? "its memory was not recorded"
                                : Launch.Caveats.back();
}

std::string describeShape(const RecordedLaunch &Launch) {
  return "grid " + describeExtents(Launch.grid()) + ", block " +
         describeExtents(Launch.Block) +
         (Launch.DynamicLds == 0 ? "" : ", lds " + utostr(Launch.DynamicLds));
}

} // namespace coexec::tune
