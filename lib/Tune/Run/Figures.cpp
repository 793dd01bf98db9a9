//===- Figures.cpp - The model's view of a compiled kernel ----------------===//

#include "coexec/Tune/Run/Figures.h"
#include "coexec/Analyze/Report.h"
#include "coexec/Model/ModelFile.h"
#include "coexec/Object/CodeObject.h"
#include "llvm/ADT/StringMap.h"

using namespace llvm;

namespace coexec::tune {
namespace {

ModelFigures figuresOf(const Kernel &K, uint64_t LdsBytes) {
  const KernelReport Report = analyse(K, {std::nullopt, LdsBytes, false, {}});
  ModelFigures F;
  const std::vector<const LoopReport *> Outermost = Report.outermost();
  for (const LoopReport &Loop : make_pointee_range(Outermost)) {
    F.Cycles += Loop.MatrixCycles != 0 ? Loop.cycles() : 0;
    F.MatrixCycles += Loop.MatrixCycles;
  }
  F.Registers = K.VectorRegisters;
  F.ScratchBytes = K.ScratchBytes;
  F.Waves = Report.Waves.waves();
  F.Workgroups = Report.Waves.Groups;
  F.Hazards = Report.Hazards.size();
  F.HasMatrixWork = any_of(
      K.Code, [](const Instruction &I) { return I.Op.Is == Kind::Matrix; });
  return F;
}

} // namespace

void addFigures(StringRef Image, ArrayRef<KernelMetadata> Kernels,
                const ChosenKernels &DynamicLds, StringRef ModelFile,
                MutableArrayRef<Result> Results) {
  const Gpu *Table = Results.empty() ? nullptr : findGpu(Results.front().Gpu);
  if (!Table)
    return;
  KernelFile Read;
  Expected<Gpu> Model = applyModelFile(*Table, ModelFile);
  const std::string Fault = toString(
      Model ? readCodeObject(Image, *Model, Read,
                             [&](StringRef Symbol) {
                               return DynamicLds.contains(Symbol.str());
                             })
            : Model.takeError());
  StringMap<const Kernel *> BySymbol;
  for (const Kernel &K : Read.Kernels)
    BySymbol[K.Name] = &K;
  for (const auto &[Wanted, R] : zip_equal(Kernels, Results)) {
    const Kernel *K = BySymbol.lookup(Wanted.Symbol);
    const std::string Obstacle = K ? toString(checkUnderstood(*K))
                                 : !Read.SkippedKernels.empty()
                                     ? Read.SkippedKernels.front()
                                     : Fault;
    if (!R.isOk())
      continue;
    if (K && Obstacle.empty())
      R.Model = figuresOf(*K, Wanted.StaticLds + DynamicLds.at(Wanted.Symbol));
    else
      R.Reply.Detail = "no model: " + Obstacle;
  }
}

} // namespace coexec::tune
