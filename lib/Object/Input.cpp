//===- Input.cpp - Reads whatever file holds the code ---------------------===//

#include "coexec/Object/Input.h"
#include "coexec/Model/ModelFile.h"
#include "coexec/Object/Assembler.h"
#include "coexec/Object/CodeObject.h"
#include "coexec/Object/Containers.h"
#include "llvm/Support/FormatVariadic.h"

using namespace llvm;

namespace coexec {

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

  std::vector<Kernel> Kernels;
  bool Modelled = false;
  for (const StringRef Image : Objects->Images) {
    // An entry of a bundle can start anywhere, and ELF wants alignment.
    const auto Aligned = MemoryBuffer::getMemBufferCopy(Image);
    Expected<const Gpu *> Target = gpuOfCodeObject(Aligned->getBuffer());
    if (!Target)
      return Target.takeError();
    if (!*Target ||
        (!Options.GpuName.empty() && (*Target)->Name != Options.GpuName))
      continue;
    Modelled = true;
    Expected<Gpu> Model = applyModelFile(**Target, Options.ModelFile);
    if (!Model)
      return Model.takeError();
    if (Error E = readCodeObject(Aligned->getBuffer(), *Model,
                                 Options.KernelName, Kernels))
      return std::move(E);
  }
  if (!Modelled && !Options.GpuName.empty())
    return createStringError("it has no code for " + Options.GpuName);
  if (!Modelled)
    return createStringError(
        formatv("it has no code for a GPU that has a model: {0}",
                map_range(allGpus(), [](const Gpu &G) { return G.Name; })));
  if (Kernels.empty())
    return createStringError("it has no kernel '" + Options.KernelName + "'");
  return Kernels;
}

} // namespace coexec
