//===- Screening.cpp - What the rival's code alone shows ------------------===//

#include "coexec/Compile/Screening.h"
#include "coexec/Object/Metadata.h"
#include "llvm/ADT/StringSet.h"

using namespace llvm;

namespace coexec {

Error checkReadable(const JudgedObject &Code) {
  if (!Code.SkippedKernels.empty())
    return createStringError(Code.SkippedKernels.front());
  for (const Contestant &F : make_pointee_range(Code.Functions))
    if (Error E = checkUnderstood(F.code()))
      return E;
  return Error::success();
}

Expected<std::vector<const Contestant *>>
findKernels(const JudgedObject &Code) {
  Expected<std::vector<KernelMetadata>> Listed = readKernelMetadata(Code.Image);
  if (!Listed)
    return Listed.takeError();
  StringSet<> Symbols;
  for (const KernelMetadata &K : *Listed)
    Symbols.insert(K.Symbol);
  std::vector<const Contestant *> Kernels;
  for (const Contestant &F : make_pointee_range(Code.Functions))
    if (Symbols.contains(F.code().Name))
      Kernels.push_back(&F);
  return Kernels;
}

Expected<Screening> screen(StringRef Rival, StringRef Gpu,
                           const TunedFile &Tuned, bool Force) {
  const coexec::Gpu *Model = nullptr;
  std::vector<KernelMetadata> Kernels;
  if (Error E = gpuOfCodeObject(Rival).moveInto(Model))
    return E;
  if (Error E = readKernelMetadata(Rival).moveInto(Kernels))
    return E;
  const auto IsAskedFor = [&](StringRef Symbol) {
    return Force || !Tuned.entriesFor(Symbol, Gpu).Winners.empty();
  };
  if (!Model && none_of(Kernels, [&](const KernelMetadata &K) {
        return IsAskedFor(K.Symbol);
      }))
    return Screening{"there is no model of this GPU", {}};
  Screening Found;
  if (Error E = JudgedObject::read(Rival, "", [](StringRef) {
                  return StatedLaunch();
                }).moveInto(Found.Rival))
    return E;
  for (const KernelMetadata &K : Kernels)
    if (const Contestant *Own = Found.Rival.find(K.Symbol))
      if (IsAskedFor(K.Symbol) || Found.Rival.reachesMatrixWork(*Own) ||
          Found.Rival.reachesViolation(*Own))
        Found.Kernels.push_back(K.Symbol);
  if (!Found.Kernels.empty())
    return Found;
  if (Error E = checkReadable(Found.Rival))
    return E;
  Found.Obstacle = NoMatrixWork;
  return Found;
}

} // namespace coexec
