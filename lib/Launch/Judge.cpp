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

Expected<JudgedObject> read(StringRef Object, const StatedLaunch &Launched) {
  return JudgedObject::read(Object, "", [&](StringRef) { return Launched; });
}

Expected<ObjectVerdict> judgeBy(Criterion By, StringRef Ours, StringRef Theirs,
                                const StatedLaunch &Launched) {
  JudgedObject Mine;
  JudgedObject Other;
  if (Error E = joinErrors(read(Ours, Launched).moveInto(Mine),
                           read(Theirs, Launched).moveInto(Other)))
    return E;
  return compareObjects(Mine, Other, By);
}

} // namespace

Expected<bool> hasMatrixWork(StringRef Object) {
  Expected<const Gpu *> Model = gpuOfCodeObject(Object);
  if (!Model)
    return Model.takeError();
  if (!*Model)
    return false;
  Expected<JudgedObject> Read = read(Object, {});
  return Read ? Expected<bool>(Read->hasMatrixWork()) : Read.takeError();
}

StatedLaunch launchOf(const Module &M, const CommandLine &Settings) {
  StatedLaunch Launched;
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
  Expected<JudgedObject> Read = read(Theirs, launchOf(M, Settings));
  if (!Read)
    return Read.takeError();
  for (const auto &Rival : Read->Functions) {
    Function *F = M.getFunction(Rival->code().Name);
    if (!F || F->getCallingConv() != CallingConv::AMDGPU_KERNEL)
      continue;
    const auto Limit = [&](StringRef Name, unsigned Value) {
      if (!F->hasFnAttribute(Name) && none_of(Settings, [&](StringRef Flag) {
            return Flag.ltrim('-').starts_with(Name);
          }))
        F->addFnAttr(Name, std::to_string(Value));
    };
    Limit("coexec-max-scratch", Rival->resources().ScratchBytes);
    Limit("coexec-min-waves", Rival->resources().Waves.waves());
  }
  return Error::success();
}

std::string findViolation(StringRef Object) {
  const auto Read = expectedToOptional(read(Object, {}));
  return Read ? Read->findViolation() : "";
}

Expected<ObjectVerdict> judgeSafety(StringRef Ours, StringRef Theirs) {
  return judgeBy(Criterion::SafetyOnly, Ours, Theirs, {});
}

Expected<ObjectVerdict> judge(StringRef Ours, StringRef Theirs,
                              const StatedLaunch &Launched) {
  return judgeBy(Criterion::Model, Ours, Theirs, Launched);
}

} // namespace coexec::launch
