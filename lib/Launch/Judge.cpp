//===- Judge.cpp - Our object file, against the compiler's own ------------===//

#include "coexec/Launch/Judge.h"
#include "coexec/Launch/Selection.h"
#include "coexec/Object/CodeObject.h"
#include "coexec/Object/Interface.h"
#include "coexec/Support/DynamicLds.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/IR/Module.h"
#include "llvm/Object/ObjectFile.h"

using namespace llvm;

namespace coexec::launch {
namespace {

Expected<std::vector<Kernel>> functionsOf(StringRef Object) {
  Expected<const Gpu *> Model = gpuOfCodeObject(Object);
  if (!Model)
    return Model.takeError();
  if (!*Model)
    return createStringError("there is no model of this GPU");
  KernelFile Read;
  if (Error E = readCodeObject(Object, **Model, Read))
    return E;
  if (!Read.SkippedKernels.empty())
    return createStringError(Read.SkippedKernels.front());
  for (const Kernel &K : Read.Kernels)
    if (Error E = checkUnderstood(K))
      return E;
  return std::move(Read.Kernels);
}

/// A source file with host code alone still makes an object for each GPU.
bool hasCode(StringRef Object) {
  const auto File = expectedToOptional(
      object::ObjectFile::createELFObjectFile(MemoryBufferRef(Object, "")));
  return File &&
         any_of((*File)->symbols(), [](const object::SymbolRef &Symbol) {
           return expectedToOptional(Symbol.getType()) ==
                  object::SymbolRef::ST_Function;
         });
}

std::vector<KernelReport> analyseAll(ArrayRef<Kernel> Functions,
                                     const ReportOptions &Launched) {
  std::vector<KernelReport> Reports;
  for (const Kernel &K : Functions)
    Reports.push_back(analyse(K, Launched));
  return Reports;
}

Expected<BuildVerdict> judgeBy(decltype(compareBuilds) &Compare, StringRef Ours,
                               StringRef Theirs,
                               const ReportOptions &Launched) {
  if (Error E = checkSameInterface(Ours, Theirs))
    return E;
  std::vector<Kernel> OurFunctions;
  std::vector<Kernel> TheirFunctions;
  if (Error E = functionsOf(Ours).moveInto(OurFunctions))
    return E;
  if (Error E = functionsOf(Theirs).moveInto(TheirFunctions))
    return E;
  return Compare(analyseAll(OurFunctions, Launched),
                 analyseAll(TheirFunctions, Launched));
}

} // namespace

Expected<bool> hasMatrixWork(StringRef Object) {
  Expected<const Gpu *> Model = gpuOfCodeObject(Object);
  if (!Model)
    return Model.takeError();
  if (!*Model || !hasCode(Object))
    return false;
  Expected<std::vector<Kernel>> Functions = functionsOf(Object);
  if (!Functions)
    return Functions.takeError();
  return any_of(*Functions, [](const Kernel &K) {
    return any_of(K.Code,
                  [](const Instruction &I) { return I.Op.Is == Kind::Matrix; });
  });
}

ReportOptions launchOf(const Module &M, const CommandLine &Settings) {
  ReportOptions Launched;
  if (none_of(M.getFunctionDefs(), mayUseDynamicLds))
    Launched.DynamicLds = 0;
  unsigned Value = 0;
  if (to_integer(valueOfSetting(Settings, "coexec-dynamic-lds"), Value, 10))
    Launched.DynamicLds = Value;
  if (to_integer(valueOfSetting(Settings, "coexec-block-size"), Value, 10) &&
      Value != 0)
    Launched.BlockSize = Value;
  return Launched;
}

Error holdToLimitsOf(StringRef Theirs, const CommandLine &Settings, Module &M) {
  Expected<std::vector<Kernel>> Functions = functionsOf(Theirs);
  if (!Functions)
    return Functions.takeError();
  for (const KernelReport &Report :
       analyseAll(*Functions, launchOf(M, Settings))) {
    Function *F = M.getFunction(Report.Subject->Name);
    if (!F || F->getCallingConv() != CallingConv::AMDGPU_KERNEL)
      continue;
    const auto Limit = [&](StringRef Name, unsigned Value) {
      if (!F->hasFnAttribute(Name) && none_of(Settings, [&](StringRef Flag) {
            return Flag.ltrim('-').starts_with(Name);
          }))
        F->addFnAttr(Name, std::to_string(Value));
    };
    Limit("coexec-max-scratch", Report.Subject->ScratchBytes);
    Limit("coexec-min-waves", Report.Waves.waves());
  }
  return Error::success();
}

std::string findViolation(StringRef Object) {
  const auto Functions = expectedToOptional(functionsOf(Object));
  if (!Functions)
    return "";
  // The verifier needs no timings.
  std::vector<KernelReport> Reports(Functions->size());
  for (const auto &[Report, K] : zip_equal(Reports, *Functions))
    Report.Subject = &K;
  return keepTheirs(Reports, "").Violation;
}

Expected<BuildVerdict> judgeSafety(StringRef Ours, StringRef Theirs) {
  return judgeBy(compareSafety, Ours, Theirs, {});
}

Expected<BuildVerdict> judge(StringRef Ours, StringRef Theirs,
                             const ReportOptions &Launched) {
  return judgeBy(compareBuilds, Ours, Theirs, Launched);
}

} // namespace coexec::launch
