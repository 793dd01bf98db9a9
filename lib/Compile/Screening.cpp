//===- Screening.cpp - What the rival's code alone shows ------------------===//

#include "coexec/Compile/Screening.h"
#include "coexec/Object/Metadata.h"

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

Expected<Screening> screen(StringRef Rival, StringRef Gpu,
                           const TunedFile &Tuned, bool Force) {
  const coexec::Gpu *Model = nullptr;
  std::vector<KernelMetadata> Kernels;
  if (Error E = gpuOfCodeObject(Rival).moveInto(Model))
    return E;
  if (Error E = readKernelMetadata(Rival).moveInto(Kernels))
    return E;
  const bool IsAskedFor = any_of(Kernels, [&](const KernelMetadata &K) {
    return Force || !Tuned.entriesFor(K.Symbol, Gpu).Winners.empty();
  });
  if (!Model && !IsAskedFor)
    return Screening{"there is no model of this GPU", {}};
  Screening Found;
  if (Error E = JudgedObject::read(Rival, "", [](StringRef) {
                  return StatedLaunch();
                }).moveInto(Found.Rival))
    return E;
  if (Error E = checkReadable(Found.Rival))
    return E;
  if (!IsAskedFor && !Found.Rival.hasMatrixWork() &&
      Found.Rival.findViolation().empty())
    Found.Obstacle = NoMatrixWork;
  return Found;
}

} // namespace coexec
