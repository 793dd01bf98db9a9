//===- Figures.cpp - The model's view of a compiled kernel ----------------===//

#include "coexec/Tune/Run/Figures.h"
#include "coexec/Analyze/Contest.h"
#include "coexec/Analyze/Report.h"
#include "coexec/Model/ModelFile.h"
#include "coexec/Object/CodeObject.h"
#include "llvm/ADT/StringMap.h"

using namespace llvm;

namespace coexec::tune {
namespace {

ModelFigures figuresOf(const Kernel &K, uint64_t LdsBytes) {
  const KernelReport Report = analyse(K, {{.LdsBytes = LdsBytes}});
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

/// Empty if the verifier cannot read one of them.
std::optional<std::vector<VerifierViolation>>
violationsIn(const Kernel &K, const KernelCode &Code,
             const StringMap<const Kernel *> &BySymbol) {
  std::vector<VerifierViolation> All = findViolations(K);
  for (const std::string &Name : Code.Callees) {
    // The back end may have inlined it.
    const Kernel *Callee = BySymbol.lookup(Name);
    if (Callee && !Callee->Untimed.empty())
      return std::nullopt;
    if (Callee)
      append_range(All, findViolations(*Callee));
  }
  return All;
}

Error readFunctions(StringRef Image, const Gpu &Table, StringRef ModelFile,
                    const std::set<std::string> &Symbols, KernelFile &Read) {
  Expected<Gpu> Model = applyModelFile(Table, ModelFile);
  if (!Model)
    return Model.takeError();
  return readCodeObject(Image, *Model, Read, [&](StringRef Symbol) {
    return Symbols.contains(Symbol.str());
  });
}

StringMap<const Kernel *> bySymbol(const KernelFile &Read) {
  StringMap<const Kernel *> All;
  for (const Kernel &K : Read.Kernels)
    All[K.Name] = &K;
  return All;
}

} // namespace

void addFigures(StringRef Image, ArrayRef<KernelMetadata> Kernels,
                const KernelCodes &Codes, const ChosenKernels &DynamicLds,
                StringRef ModelFile, MutableArrayRef<Result> Results) {
  const Gpu *Table = Results.empty() ? nullptr : findGpu(Results.front().Gpu);
  if (!Table)
    return;
  std::set<std::string> Symbols;
  for (const KernelMetadata &K : Kernels) {
    const std::set<std::string> &Callees = codeOf(Codes, K.Symbol).Callees;
    Symbols.insert(K.Symbol);
    Symbols.insert(Callees.begin(), Callees.end());
  }
  KernelFile Read;
  const std::string Fault =
      toString(readFunctions(Image, *Table, ModelFile, Symbols, Read));
  const StringMap<const Kernel *> BySymbol = bySymbol(Read);
  for (const auto &[Wanted, R] : zip_equal(Kernels, Results)) {
    const Kernel *K = BySymbol.lookup(Wanted.Symbol);
    const std::string Obstacle = K ? toString(checkUnderstood(*K))
                                 : !Read.SkippedKernels.empty()
                                     ? Read.SkippedKernels.front()
                                     : Fault;
    if (!R.isOk())
      continue;
    if (!K || !Obstacle.empty()) {
      R.Reply.Detail = "no model: " + Obstacle;
      continue;
    }
    R.Model = figuresOf(*K, Wanted.StaticLds + DynamicLds.at(Wanted.Symbol));
    R.Checks.emplace().Violations =
        violationsIn(*K, codeOf(Codes, K->Name), BySymbol);
  }
}

void addLaunchLosses(StringRef Image, StringRef StockImage,
                     const ChosenKernels &DynamicLds, StringRef ModelFile,
                     MutableArrayRef<Result> Results) {
  std::set<std::string> Symbols;
  for (const Result &R : Results)
    if (R.Model && R.Model->HasMatrixWork)
      Symbols.insert(R.Kernel);
  if (Symbols.empty())
    return;
  const Gpu &Table = *findGpu(Results.front().Gpu);
  KernelFile Ours;
  KernelFile Theirs;
  // A kernel that cannot be read has no modelled gain, and so cannot win by it.
  consumeError(readFunctions(Image, Table, ModelFile, Symbols, Ours));
  consumeError(readFunctions(StockImage, Table, ModelFile, Symbols, Theirs));
  const StringMap<const Kernel *> OurKernels = bySymbol(Ours);
  const StringMap<const Kernel *> TheirKernels = bySymbol(Theirs);
  for (Result &R : Results) {
    const Kernel *Mine = OurKernels.lookup(R.Kernel);
    const Kernel *Other = TheirKernels.lookup(R.Kernel);
    if (!Mine || !Other || !R.Checks || errorToBool(checkUnderstood(*Other)))
      continue;
    StatedLaunch Launched;
    if (const auto Stated = DynamicLds.find(R.Kernel);
        Stated != DynamicLds.end())
      Launched.DynamicLds = Stated->second;
    if (const Verdict Judged = compare({*Mine, Launched}, {*Other, Launched});
        Judged.LosingWaves)
      R.Checks->LaunchLoss = Judged.Objection;
  }
}

} // namespace coexec::tune
