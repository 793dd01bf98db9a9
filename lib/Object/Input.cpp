//===- Input.cpp - Reads whatever file holds the code ---------------------===//

#include "coexec/Object/Input.h"
#include "coexec/Model/ModelFile.h"
#include "coexec/Model/Targets.h"
#include "coexec/Object/Assembler.h"
#include "coexec/Object/CodeObject.h"
#include "coexec/Object/Containers.h"
#include "llvm/Support/FormatVariadic.h"

using namespace llvm;

namespace coexec {
namespace {

/// An entry of a bundle can start anywhere, and ELF wants alignment.
std::unique_ptr<MemoryBuffer> aligned(StringRef Image) {
  return MemoryBuffer::getMemBufferCopy(Image);
}

struct TargetImage {
  StringRef Image;
  const Gpu *Target;
};

/// The code that has a model and, if \p GpuName is given, runs on that GPU.
/// Generic code stands in only where there is none for the GPU itself.
Expected<std::vector<TargetImage>> chooseImages(ArrayRef<StringRef> Images,
                                                StringRef GpuName) {
  std::vector<TargetImage> Exact, Generic;
  for (const StringRef Image : Images) {
    Expected<const Gpu *> Target = gpuOfCodeObject(aligned(Image)->getBuffer());
    if (!Target)
      return Target.takeError();
    if (!*Target)
      continue;
    if (GpuName.empty() || (*Target)->Name == GpuName)
      Exact.push_back({Image, *Target});
    else if (runsOn((*Target)->Name, GpuName))
      Generic.push_back({Image, *Target});
  }
  return Exact.empty() ? Generic : Exact;
}

} // namespace

std::string Listing::place() const {
  if (Line == 0)
    return formatv("+{0:x}", Offset);
  return (File.empty() ? "line " : File + ":") + std::to_string(Line);
}

Expected<std::vector<Kernel>> readKernels(MemoryBufferRef File,
                                          const InputOptions &Options) {
  StringRef Bytes = File.getBuffer();
  if (Bytes.size() > MaxBinaryBytes)
    return createStringError("it is larger than the limit of 4 GiB");
  SmallString<0> Assembled;
  if (!isContainer(Bytes)) {
    if (Error E = assemble(File, Options.GpuName).moveInto(Assembled))
      return std::move(E);
    Bytes = Assembled;
  }
  Expected<CodeObjects> Objects = findCodeObjects(Bytes);
  if (!Objects)
    return Objects.takeError();

  auto Chosen = chooseImages(Objects->Images, Options.GpuName);
  if (!Chosen)
    return Chosen.takeError();
  std::vector<Kernel> Kernels;
  for (const auto &[Image, Target] : *Chosen) {
    Expected<Gpu> Model = applyModelFile(*Target, Options.ModelFile);
    if (!Model)
      return Model.takeError();
    if (Error E = readCodeObject(aligned(Image)->getBuffer(), *Model,
                                 Options.KernelName, Kernels))
      return std::move(E);
  }
  if (Chosen->empty() && !Options.GpuName.empty())
    return createStringError("it has no code for " + Options.GpuName);
  if (Chosen->empty())
    return createStringError(
        formatv("it has no code for a GPU that has a model: {0}",
                map_range(allGpus(), [](const Gpu &G) { return G.Name; })));
  if (Kernels.empty())
    return createStringError("it has no kernel '" + Options.KernelName + "'");
  return Kernels;
}

} // namespace coexec
