//===- Build.cpp - The kernels of one input file --------------------------===//

#include "Build.h"
#include "coexec/Support/System/Tool.h"

using namespace llvm;

namespace coexec {

/// About 50 MB of reports.
constexpr size_t MaxKeptInstructions = 50000;

static std::shared_ptr<SourceFiles> sourcesOf(const Build &B, StringRef Image) {
  auto Sources = std::make_shared<SourceFiles>();
  if (B.FindsSources && !Image.empty())
    Sources->addThoseOf(Image);
  return Sources;
}

Error Build::read(function_ref<void(const Kernel &)> Inspect) {
  std::vector<Kernel> Kernels;
  std::shared_ptr<SourceFiles> Current = sourcesOf(*this, "");
  size_t Instructions = 0;
  const auto OnCodeObject = [&](StringRef Image) {
    if (KeepsAll && CodeObjects.size() < 2)
      CodeObjects.push_back(MemoryBuffer::getMemBufferCopy(Image));
    if (IsKept)
      Current = sourcesOf(*this, Image);
  };
  const auto OnKernel = [&](Kernel K) {
    Inspect(K);
    Instructions += K.Code.size();
    IsKept =
        ++KernelCount == 1 || KeepsAll || Instructions <= MaxKeptInstructions;
    if (!IsKept) {
      Kernels.clear();
      Sources.clear();
      return;
    }
    Kernels.push_back(std::move(K));
    Sources.push_back(Current);
  };
  if (Error E =
          readEachKernel(*File, Options, OnKernel, OnCodeObject).moveInto(Read))
    return E;
  for (Kernel &K : Kernels) {
    if (Analyse)
      Reports.push_back(Analyse(std::move(K)));
    else
      Read.Kernels.push_back(std::move(K));
  }
  return Error::success();
}

void Build::forEachKernel(function_ref<void(const Kernel &)> Visit) const {
  if (IsKept)
    for_each(Read.Kernels, Visit);
  else
    orExit(readEachKernel(*File, Options, Visit, [](StringRef) {}));
}

void Build::forEachReport(
    function_ref<void(const KernelReport &)> Visit) const {
  forEachReport(
      [](const Kernel &) { return true; },
      [&](const KernelReport &Report, SourceFiles &) { Visit(Report); });
}

void Build::forEachReport(KernelFilter IsWanted, ReportVisitor Visit) const {
  if (IsKept) {
    for (const auto &[Report, Own] : zip_equal(Reports, Sources))
      if (IsWanted(Report.Judged->code()))
        Visit(Report, *Own);
    return;
  }
  std::shared_ptr<SourceFiles> Current = sourcesOf(*this, "");
  orExit(readEachKernel(
      *File, Options,
      [&](Kernel K) {
        if (IsWanted(K))
          Visit(Analyse(std::move(K)), *Current);
      },
      [&](StringRef Image) { Current = sourcesOf(*this, Image); }));
}

std::vector<std::string> Build::skipped() const {
  std::vector<std::string> All = Read.SkippedKernels;
  append_range(All, Read.SkippedGpus);
  return All;
}

} // namespace coexec
