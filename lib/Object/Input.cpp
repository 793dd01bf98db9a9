//===- Input.cpp - Reads whatever file holds the code ---------------------===//

#include "coexec/Object/Input.h"
#include "coexec/Model/ModelFile.h"
#include "coexec/Model/Targets.h"
#include "coexec/Object/Assembler.h"
#include "coexec/Object/AssemblyText.h"
#include "coexec/Object/CodeObject.h"
#include "coexec/Object/Containers.h"
#include "coexec/Object/Disassembly.h"
#include "coexec/Support/KernelName.h"
#include "coexec/Support/Text.h"
#include "llvm/ADT/StringSet.h"
#include "llvm/Support/FormatVariadic.h"
#include <set>

using namespace llvm;

namespace coexec {
namespace {

/// An entry of a bundle can start anywhere, and ELF wants alignment.
std::unique_ptr<MemoryBuffer> aligned(StringRef Image) {
  return MemoryBuffer::getMemBufferCopy(Image);
}

/// The scheduler has no model of gfx12-5-generic, but gfx1250 runs its code.
/// The A0 stepping is usually given code for plain gfx1250, so that is read as
/// its own where \p GpuName asks for it.
const Gpu *modelFor(StringRef Processor, StringRef GpuName) {
  if (Processor == "gfx12-5-generic")
    Processor = "gfx1250";
  const Gpu *Asked = findGpu(GpuName);
  return Asked && Asked->IsFirstStepping && Asked->EncodedAs == Processor
             ? Asked
             : findGpu(Processor);
}

std::string readAs(const Gpu &Model) {
  return ("the file is not marked as code for " + Model.Name +
          ", but is read as such")
      .str();
}

/// The symbols that --kernel means. A miss lists those that there are.
Expected<StringSet<>> chooseKernels(ArrayRef<std::string> Symbols,
                                    StringRef Name) {
  if (Name.empty() || Symbols.empty())
    return StringSet<>(from_range, Symbols);
  const std::vector<std::string> Found = findKernels(Symbols, Name);
  if (Found.empty())
    return createStringError("it has no kernel '" + Name + "', only " +
                             listKernels(Symbols));
  return StringSet<>(from_range, Found);
}

struct TargetImage {
  StringRef Image;
  const Gpu *Model;
  std::string Settings; ///< Such as ":xnack-".
  bool IsAssumed = false;
};

/// The code that has a model and, if \p GpuName is given, runs on that GPU.
/// Generic code stands in only where there is none for the GPU itself.
Expected<std::vector<TargetImage>>
chooseImages(ArrayRef<CodeObjects::Image> Images, StringRef GpuName,
             std::set<std::string> &Unmodelled) {
  std::vector<TargetImage> Exact, StandIns;
  for (const auto &[Image, Label] : Images) {
    Expected<TargetId> Target = targetOfCodeObject(aligned(Image)->getBuffer());
    if (!Target)
      return Target.takeError();
    const Gpu *Model = modelFor(Target->Processor, GpuName);
    if (!Model) {
      // Without -mcpu, llc marks its output for an ancient GPU.
      if (Label.empty() && !GpuName.empty())
        StandIns.push_back({Image, findGpu(GpuName), "", true});
      Unmodelled.insert(Label.empty() ? "another GPU" : Label);
      continue;
    }
    const bool IsAssumed = Target->Processor != Model->Name;
    Target->Processor = Model->Name;
    const TargetImage Code{Image, Model,
                           Target->str().substr(Model->Name.size()), IsAssumed};
    if (GpuName.empty())
      Exact.push_back(Code);
    else if (runsOn(Target->str(), GpuName))
      (Model == findGpu(GpuName) && !IsAssumed ? Exact : StandIns)
          .push_back(Code);
  }
  if (!Exact.empty() || !StandIns.empty())
    return Exact.empty() ? StandIns : Exact;
  if (!GpuName.empty())
    return createStringError("it has no code for " + GpuName);
  return createStringError(formatv(
      "it has no code for a GPU that has a model: {0}; --mcpu reads a code "
      "object as one of those",
      map_range(allGpus(), [](const Gpu &G) { return G.Name; })));
}

Expected<KernelFile> readContainer(MemoryBufferRef File,
                                   const InputOptions &Options) {
  Expected<CodeObjects> Objects = findCodeObjects(File);
  if (!Objects)
    return Objects.takeError();
  std::set<std::string> Unmodelled;
  auto Chosen = chooseImages(Objects->Images, Options.GpuName, Unmodelled);
  if (!Chosen)
    return Chosen.takeError();
  std::vector<std::string> Symbols;
  for (const TargetImage &Code : *Chosen) {
    auto Own = listFunctions(aligned(Code.Image)->getBuffer());
    if (!Own)
      return Own.takeError();
    append_range(Symbols, *Own);
  }
  Expected<StringSet<>> Wanted = chooseKernels(Symbols, Options.KernelName);
  if (!Wanted)
    return Wanted.takeError();

  KernelFile Read;
  for (const TargetImage &Code : *Chosen) {
    Expected<Gpu> Model = applyModelFile(*Code.Model, Options.ModelFile);
    if (!Model)
      return Model.takeError();
    const size_t Before = Read.Kernels.size();
    if (Error E = readCodeObject(
            aligned(Code.Image)->getBuffer(), *Model, Read,
            [&](StringRef Symbol) { return Wanted->contains(Symbol); }))
      return E;
    for (Kernel &K : drop_begin(Read.Kernels, Before)) {
      K.TargetSettings = Code.Settings;
      if (Code.IsAssumed)
        K.Caveats.push_back(readAs(*Model));
    }
  }
  if (Objects->HasBitcode)
    Read.SkippedKernels.push_back(
        ("some device code is bitcode; " + BitcodeAdvice).str());
  if (Options.GpuName.empty())
    for (const std::string &Name : Unmodelled)
      Read.SkippedGpus.push_back(Name + ": there is no model of it");
  return Read;
}

/// What the text names if that has a model, and otherwise \p GpuName.
Expected<TargetId> chooseTarget(StringRef Named, StringRef GpuName) {
  if (Named.empty() && GpuName.empty())
    return createStringError(
        "it names no AMD GPU; if it is assembly for one, pass --mcpu");
  const Gpu *Model = modelFor(processorOf(Named), GpuName);
  if (!Model && !findGpu(GpuName))
    return createStringError("there is no model of '" +
                             (GpuName.empty() ? Named : GpuName) +
                             "'; --mcpu reads it as code for another GPU");
  Expected<TargetId> Target = TargetId::parse(Model ? Named : GpuName);
  if (!Target || !Model)
    return Target;
  Target->Processor = Model->Name;
  if (!GpuName.empty() && !runsOn(Target->str(), GpuName))
    return createStringError("it is for " + Named + ", not " + GpuName);
  return Target;
}

Expected<KernelFile> readListing(StringRef Text, const TargetId &Target,
                                 const InputOptions &Options) {
  Expected<std::vector<ListedFunction>> Functions = readDisassembly(Text);
  if (!Functions)
    return Functions.takeError();
  std::vector<std::string> Symbols;
  for (const ListedFunction &Function : *Functions)
    Symbols.push_back(Function.Name);
  Expected<StringSet<>> Wanted = chooseKernels(Symbols, Options.KernelName);
  if (!Wanted)
    return Wanted.takeError();
  Expected<Gpu> Model =
      applyModelFile(*findGpu(Target.Processor), Options.ModelFile);
  if (!Model)
    return Model.takeError();
  Decoder Decode(*Model);
  KernelFile Read;
  for (const ListedFunction &Function : *Functions)
    if (Wanted->contains(Function.Name))
      if (Error E = decodeListed(Function, Decode)
                        .moveInto(Read.Kernels.emplace_back()))
        return E;
  return Read;
}

Expected<KernelFile> readAssembly(std::string Text, const TargetId &Target,
                                  const InputOptions &Options) {
  Expected<Assembly> Assembled = assemble(std::move(Text), Target);
  if (!Assembled)
    return Assembled.takeError();
  Expected<KernelFile> Read = readContainer(
      {Assembled->Object, ""}, {"", Options.KernelName, Options.ModelFile});
  if (Read)
    for (Kernel &K : Read->Kernels)
      Assembled->annotate(K);
  return Read;
}

Expected<KernelFile> readText(StringRef Bytes, const InputOptions &Options) {
  std::string Text = normaliseText(Bytes) + '\n';
  if (StringRef(Text).contains('\0'))
    return createStringError(
        "it is neither assembly, a code object nor an offload bundle");
  const std::string Named = targetNamedBy(Text).str();
  Expected<TargetId> Target = chooseTarget(Named, Options.GpuName);
  if (!Target)
    return Target.takeError();
  Expected<KernelFile> Read =
      isDisassembly(Text) ? readListing(Text, *Target, Options)
                          : readAssembly(std::move(Text), *Target, Options);
  if (Read && !Named.empty() && processorOf(Named) != Target->Processor)
    for (Kernel &K : Read->Kernels)
      K.Caveats.push_back(readAs(K.Model));
  return Read;
}

/// A few unknown instructions are new ones. So many mean another GPU's code.
bool isForeign(const Kernel &K) {
  constexpr size_t Many = 64;
  return K.Untimed.size() > std::max(Many, K.Code.size() / 4);
}

} // namespace

Expected<FileContents> openInput(StringRef Path) {
  return openFile(Path, [](StringRef Start) {
    return (isContainer(Start) ? MaxBinaryBytes : MaxAssemblyBytes) >> 20;
  });
}

Expected<KernelFile> readKernels(MemoryBufferRef File,
                                 const InputOptions &Options) {
  Expected<KernelFile> Read = isContainer(File.getBuffer())
                                  ? readContainer(File, Options)
                                  : readText(File.getBuffer(), Options);
  if (!Read)
    return Read;
  for (const Kernel &K : make_filter_range(Read->Kernels, isForeign))
    Read->SkippedKernels.push_back(
        formatv("{0}: {1} of its {2} instructions are not those of {3}", K.Name,
                K.Untimed.size(), K.Code.size(), K.Model.Name));
  erase_if(Read->Kernels, isForeign);
  if (Read->Kernels.empty())
    return createStringError(Read->SkippedKernels.empty()
                                 ? "it has no instructions"
                                 : Read->SkippedKernels.front());
  return Read;
}

} // namespace coexec
