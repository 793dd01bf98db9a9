//===- Matching.cpp - Finds the code that a trace measured ----------------===//

#include "coexec/Analyze/Trace/Matching.h"
#include "coexec/Model/Targets.h"
#include "coexec/Object/Containers.h"
#include "coexec/Support/KernelName.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/ADT/StringSet.h"
#include "llvm/Support/FormatVariadic.h"

using namespace llvm;

namespace coexec {
namespace {

using Kernels = std::vector<MeasuredKernel>;

bool canBeFrom(const ThreadTrace &Trace, StringRef GpuName) {
  if (findGpu(Trace.GpuName))
    return runsOn(GpuName, Trace.GpuName);
  return Trace.Generation == 0 ||
         GpuName.starts_with("gfx" + utostr(Trace.Generation));
}

Error checkGpu(const ThreadTrace &Trace, StringRef GpuName) {
  if (canBeFrom(Trace, GpuName))
    return Error::success();
  return createStringError(
      "the trace is from " +
      (Trace.GpuName.empty() ? "a GPU of generation " + utostr(Trace.Generation)
                             : Trace.GpuName) +
      ", not " + GpuName);
}

Expected<std::vector<const TracedKernel *>> select(const ThreadTrace &Trace,
                                                   StringRef Wanted) {
  std::vector<std::string> Names;
  Names.reserve(Trace.Kernels.size());
  for (const TracedKernel &K : Trace.Kernels)
    Names.push_back(K.Name);
  const StringSet<> Found(from_range, findKernels(Names, Wanted));
  std::vector<const TracedKernel *> Selected;
  for (const TracedKernel &K : Trace.Kernels)
    if (Wanted.empty() || Found.contains(K.Name))
      Selected.push_back(&K);
  if (Selected.empty())
    return createStringError("the trace has no kernel '" + Wanted + "', only " +
                             listKernels(Names));
  return Selected;
}

Expected<Kernels> rebuildAll(ArrayRef<const TracedKernel *> Selected,
                             StringRef GpuName, StringRef ModelFile) {
  Kernels All;
  for (const TracedKernel *K : Selected)
    if (Error E =
            rebuildKernel(*K, GpuName, ModelFile).moveInto(All.emplace_back()))
      return createStringError((K->Name.empty() ? "" : K->Name + ": ") +
                               toString(std::move(E)));
  return All;
}

Error checkFits(ArrayRef<const TracedKernel *> Selected, StringRef GpuName) {
  Expected<Kernels> All = rebuildAll(Selected, GpuName, "");
  if (!All)
    return All.takeError();
  for (const MeasuredKernel &M : *All)
    if (Error E = checkUnderstood(M.Code))
      return E;
  return Error::success();
}

/// The one modelled GPU that has all the traced instructions, or the first of
/// several that share their timing.
Expected<StringRef> inferGpu(const ThreadTrace &Trace,
                             ArrayRef<const TracedKernel *> Selected) {
  SmallVector<StringRef> Fitting;
  std::string Refusal;
  for (const Gpu &G : allGpus()) {
    const auto SharesTiming = [&](StringRef Other) {
      return findGpu(Other)->Matrix.data() == G.Matrix.data();
    };
    if (isGeneric(G.Name) || G.IsFirstStepping || !canBeFrom(Trace, G.Name) ||
        any_of(Fitting, SharesTiming))
      continue;
    if (Error E = checkFits(Selected, G.Name))
      Refusal = ": " + toString(std::move(E));
    else
      Fitting.push_back(G.Name);
  }
  if (Fitting.empty())
    return createStringError("it is not from a GPU that has a model" + Refusal);
  if (Fitting.size() > 1)
    return createStringError("it does not name its GPU, so pass --mcpu=" +
                             join(Fitting, " or --mcpu="));
  return Fitting.front();
}

/// The part of an instruction that linking and loading leave as it is.
std::string fixedPart(StringRef Text) {
  const std::string Plain = plainInstruction(Text);
  const bool MayHoldAddress = OpcodeRef::ofMnemonic(getToken(Plain).first)
                                  .is(OpcodeTrait::MayHoldAddress);
  return MayHoldAddress ? StringRef(Plain).rsplit(',').first.str() : Plain;
}

const Listing *lineAt(const Kernel &K, uint64_t Offset) {
  const auto Found = partition_point(
      K.Lines, [&](const Listing &Line) { return Line.Offset < Offset; });
  return Found != K.Lines.end() && Found->Offset == Offset ? &*Found : nullptr;
}

/// \p Reprinted is \p Row as our LLVM prints it, which may differ from ROCm's.
/// If ours cannot read the listing, it is null, and only mnemonics count.
bool isSame(const TraceRow &Row, const Listing *Reprinted,
            const Listing &Line) {
  const auto Mnemonic = [](StringRef Text) { return getToken(Text).first; };
  if (!Reprinted)
    return Mnemonic(Row.Text) == Mnemonic(Line.Text);
  return fixedPart(Row.Text) == fixedPart(Line.Text) ||
         fixedPart(Reprinted->Text) == fixedPart(Line.Text);
}

Expected<MeasuredKernel> match(const Kernel &K, const TracedKernel &Traced) {
  const std::optional<MeasuredKernel> Own =
      expectedToOptional(rebuildKernel(Traced, K.Model.Name, ""));
  MeasuredKernel M{K, std::vector<TraceCounts>(K.Code.size()), &Traced, {}};
  for (const TraceRow &Row : Traced.Rows) {
    const uint64_t Offset = Row.Address - Traced.Rows.front().Address;
    const Listing *Line = lineAt(K, Offset);
    if (!Line || !isSame(Row, Own ? lineAt(Own->Code, Offset) : nullptr, *Line))
      return createStringError(formatv(
          "the trace is of other code: at +{0:x} of {1} it has '{2}', and this "
          "file has {3}",
          Offset, K.Name, StringRef(Row.Text).take_front(80),
          Line ? "'" + Line->Text + "'" : "no instruction"));
    M.Counts[Line - K.Lines.data()] = Row.Counts;
  }
  return M;
}

/// Adds the kernels called \p Name that the trace measured. It may hold several
/// builds under one name, and the file may hold several GPUs' code.
Error matchNamed(StringRef Name, ArrayRef<Kernel> InFile,
                 ArrayRef<const TracedKernel *> Selected,
                 const ThreadTrace &Trace, Kernels &Matched) {
  const size_t Before = Matched.size();
  std::string Mismatch;
  for (const Kernel &K : InFile) {
    for (const TracedKernel *Traced : Selected) {
      if (Traced->Name != Name ||
          (K.Name != Name && !K.IsFragment && !Name.empty()))
        continue;
      MeasuredKernel M;
      Error E = checkGpu(Trace, K.Model.Name);
      if (!E)
        E = match(K, *Traced).moveInto(M);
      if (E)
        Mismatch = toString(std::move(E));
      else
        Matched.push_back(std::move(M));
    }
  }
  return Matched.size() == Before && !Mismatch.empty()
             ? createStringError(Mismatch)
             : Error::success();
}

} // namespace

Expected<Kernels> kernelsOfTrace(const ThreadTrace &Trace,
                                 const InputOptions &Options) {
  auto Selected = select(Trace, Options.KernelName);
  if (!Selected)
    return Selected.takeError();
  StringRef GpuName = Options.GpuName.empty() ? Trace.GpuName : Options.GpuName;
  const bool IsInferred = GpuName.empty();
  if (Error E = IsInferred ? inferGpu(Trace, *Selected).moveInto(GpuName)
                           : checkGpu(Trace, GpuName))
    return std::move(E);
  if (!findGpu(GpuName))
    return createStringError("there is no model of '" + GpuName + "'");
  Expected<Kernels> All = rebuildAll(*Selected, GpuName, Options.ModelFile);
  if (All && IsInferred)
    for (MeasuredKernel &M : *All)
      M.Notes.push_back(formatv("the GPU is assumed to be {0}, the only "
                                "modelled kind with these instructions",
                                GpuName));
  return All;
}

Expected<Kernels> kernelsInTrace(MemoryBufferRef File, const ThreadTrace &Trace,
                                 InputOptions Options) {
  auto Selected = select(Trace, Options.KernelName);
  if (!Selected)
    return Selected.takeError();
  // A program may hold thousands of other kernels.
  if (Selected->size() == 1 && isContainer(File.getBuffer()) &&
      !Selected->front()->Name.empty())
    Options.KernelName = Selected->front()->Name;
  Expected<KernelFile> InFile = readKernels(File, Options);
  if (!InFile)
    return InFile.takeError();
  Kernels Matched;
  StringSet<> Names;
  for (const TracedKernel *Traced : *Selected)
    if (Names.insert(Traced->Name).second)
      if (Error E = matchNamed(Traced->Name, InFile->Kernels, *Selected, Trace,
                               Matched))
        return std::move(E);
  if (Matched.empty())
    return createStringError("the trace is of other code: this file has no '" +
                             Selected->front()->Name + "'");
  for (const MeasuredKernel &M : Matched)
    if (const StringRef First = Matched.front().Code.Model.Name;
        M.Code.Model.Name != First)
      return createStringError("the trace fits its code for both " + First +
                               " and " + M.Code.Model.Name +
                               ", so pass --mcpu");
  return Matched;
}

} // namespace coexec
