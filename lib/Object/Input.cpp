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

using ImageSink = function_ref<void(StringRef Image)>;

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
                                   const InputOptions &Options,
                                   KernelSink OnKernel,
                                   ImageSink OnCodeObject) {
  Expected<CodeObjects> Objects = findCodeObjects(File);
  if (!Objects)
    return Objects.takeError();
  std::set<std::string> Unmodelled;
  auto Chosen = chooseImages(Objects->Images, Options.GpuName, Unmodelled);
  if (!Chosen)
    return Chosen.takeError();
  std::vector<std::string> Symbols;
  for (const TargetImage &Code : *Chosen) {
    const auto Image = aligned(Code.Image);
    auto Own = listFunctions(Image->getBuffer());
    if (!Own)
      return Own.takeError();
    for (const FunctionBytes &Function : *Own)
      Symbols.emplace_back(Function.Symbol);
  }
  Expected<StringSet<>> Wanted = chooseKernels(Symbols, Options.KernelName);
  if (!Wanted)
    return Wanted.takeError();

  KernelFile Read;
  for (const TargetImage &Code : *Chosen) {
    Expected<Gpu> Model = applyModelFile(*Code.Model, Options.ModelFile);
    if (!Model)
      return Model.takeError();
    const std::unique_ptr<MemoryBuffer> Image = aligned(Code.Image);
    OnCodeObject(Image->getBuffer());
    const auto Mark = [&](Kernel K) {
      K.TargetSettings = Code.Settings;
      if (Code.IsAssumed)
        K.Caveats.push_back(readAs(*Model));
      OnKernel(std::move(K));
    };
    if (Error E = readCodeObject(
            Image->getBuffer(), *Model, Read,
            [&](StringRef Symbol) { return Wanted->contains(Symbol); }, Mark))
      return E;
  }
  const auto IsMissed = [&](const std::string &Target) {
    return Target != SpirvTarget &&
           (Options.GpuName.empty() || runsOn(Target, Options.GpuName));
  };
  if (Objects->HasBitcode || any_of(Objects->Uncompiled, IsMissed))
    Read.SkippedKernels.push_back(
        ("some device code is bitcode; " + BitcodeAdvice).str());
  if (!Options.GpuName.empty())
    return Read;
  for (const std::string &Name : Unmodelled)
    Read.SkippedGpus.push_back(Name + ": there is no model of it");
  if (is_contained(Objects->Uncompiled, SpirvTarget))
    Read.SkippedGpus.emplace_back(
        "amdgcnspirv: its machine code is made when the program runs");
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
                                 const InputOptions &Options,
                                 KernelSink OnKernel) {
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
  for (const ListedFunction &Function : *Functions) {
    if (!Wanted->contains(Function.Name))
      continue;
    Expected<Kernel> K = decodeListed(Function, Decode);
    if (!K)
      return K.takeError();
    OnKernel(std::move(*K));
  }
  return KernelFile();
}

Expected<KernelFile> readAssembly(std::string Text, const TargetId &Target,
                                  const InputOptions &Options,
                                  KernelSink OnKernel, ImageSink OnCodeObject) {
  Expected<Assembly> Assembled = assemble(std::move(Text), Target);
  if (!Assembled)
    return Assembled.takeError();
  const auto Annotate = [&](Kernel K) {
    Assembled->annotate(K);
    OnKernel(std::move(K));
  };
  return readContainer({Assembled->Object, ""},
                       {"", Options.KernelName, Options.ModelFile}, Annotate,
                       OnCodeObject);
}

Expected<KernelFile> readText(StringRef Bytes, const InputOptions &Options,
                              KernelSink OnKernel, ImageSink OnCodeObject) {
  std::string Text = normaliseText(Bytes) + '\n';
  if (StringRef(Text).contains('\0'))
    return createStringError(
        "it is neither assembly, a code object nor an offload bundle");
  const std::string Named = targetNamedBy(Text).str();
  Expected<TargetId> Target = chooseTarget(Named, Options.GpuName);
  if (!Target)
    return Target.takeError();
  const auto Mark = [&](Kernel K) {
    if (!Named.empty() && processorOf(Named) != Target->Processor)
      K.Caveats.push_back(readAs(K.Model));
    OnKernel(std::move(K));
  };
  return isDisassembly(Text) ? readListing(Text, *Target, Options, Mark)
                             : readAssembly(std::move(Text), *Target, Options,
                                            Mark, OnCodeObject);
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

Expected<KernelFile> readEachKernel(MemoryBufferRef File,
                                    const InputOptions &Options,
                                    KernelSink OnKernel,
                                    ImageSink OnCodeObject) {
  std::vector<std::string> Foreign;
  bool HasKernel = false;
  const auto Screen = [&](Kernel K) {
    if (isForeign(K)) {
      Foreign.push_back(
          formatv("{0}: {1} of its {2} instructions are not those of {3}",
                  K.Name, K.Untimed.size(), K.Code.size(), K.Model.Name));
      return;
    }
    HasKernel = true;
    OnKernel(std::move(K));
  };
  Expected<KernelFile> Read =
      isContainer(File.getBuffer())
          ? readContainer(File, Options, Screen, OnCodeObject)
          : readText(File.getBuffer(), Options, Screen, OnCodeObject);
  if (!Read)
    return Read;
  append_range(Read->SkippedKernels, Foreign);
  if (!HasKernel)
    return createStringError(Read->SkippedKernels.empty()
                                 ? "it has no instructions"
                                 : Read->SkippedKernels.front());
  return Read;
}

Expected<KernelFile> readKernels(MemoryBufferRef File,
                                 const InputOptions &Options) {
  std::vector<Kernel> Kernels;
  Expected<KernelFile> Read = readEachKernel(
      File, Options, [&](Kernel K) { Kernels.push_back(std::move(K)); },
      [](StringRef) {});
  if (Read)
    Read->Kernels = std::move(Kernels);
  return Read;
}

} // namespace coexec
