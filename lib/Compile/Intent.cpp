//===- Intent.cpp - What the user asks of each function -------------------===//

#include "coexec/Compile/Intent.h"
#include "coexec/LlvmVersions.h"
#include "coexec/Model/ModelFile.h"
#include "coexec/Plugin/Options/Settings.h"
#include "coexec/Support/DynamicLds.h"
#include "coexec/Support/IrDigest.h"
#include "coexec/Support/LaunchBound.h"
#include "llvm/IR/DiagnosticHandler.h"
#include "llvm/IR/Module.h"
#include <set>

using namespace llvm;

namespace coexec {
namespace {

Error readSettingsOf(const Function &F, FunctionIntent &Into) {
  Expected<Settings> Asked = readSettings(F);
  if (!Asked)
    return Asked.takeError();
  Into.Launched = statedLaunchOf(*Asked);
  Into.ModelFile = Asked->ModelFile;
  return Error::success();
}

Error readFlags(LLVMContext &Context, FunctionIntent &Into) {
  Module Empty("", Context);
  const Function *Bare = Function::Create(
      FunctionType::get(Type::getVoidTy(Context), /*isVarArg=*/false),
      GlobalValue::ExternalLinkage, "", Empty);
  return readSettingsOf(*Bare, Into);
}

/// A code object does not show whether its LDS is all static, but the IR does.
void followCalls(Function &F, FunctionIntent &Into) {
  const std::vector<Function *> Reached = digestIr(F).Functions;
  for (const Function *Each : Reached)
    Into.Reached.emplace_back(Each->getName());
  if (none_of(make_pointee_range(Reached), mayUseDynamicLds))
    Into.Launched.DynamicLds = Into.Launched.DynamicLds.value_or(0);
  Into.LacksLdsSize = !Into.Launched.DynamicLds;
}

} // namespace

Error checkSettingFlags() {
  LLVMContext Context;
  FunctionIntent Asked;
  if (Error E = readFlags(Context, Asked))
    return E;
  return applyModelFile(allGpus().front(), Asked.ModelFile).takeError();
}

Expected<Intent> Intent::read(Module &M, StringRef Object) {
  Expected<TargetId> Target = targetOfCodeObject(Object);
  if (!Target)
    return Target.takeError();
  const TunedKernels Tuned = applyRequests(M, Target->Processor);
  if (M.getContext().getDiagHandlerPtr()->HasErrors)
    return createStringError("its settings are not valid");
  Intent All;
  if (Error E = readFlags(M.getContext(), All.ByFlags))
    return E;
  for (Function &F : compat::definitionsOf(M)) {
    FunctionIntent &Own = All.Functions[F.getName()];
    Own.Ir = &F;
    if (Error E = readSettingsOf(F, Own))
      Own.Fault =
          ("in function '" + F.getName() + "': " + toString(std::move(E)))
              .str();
    followCalls(F, Own);
    if (const LaunchBound Bound = LaunchBound::of(F); Bound != LaunchBound())
      Own.Launched.Bound = Bound;
    if (const auto Entry = Tuned.find(&F); Entry != Tuned.end())
      Own.Tuned = Entry->second;
  }
  return All;
}

const FunctionIntent &Intent::of(StringRef Symbol) const {
  const auto Found = Functions.find(Symbol);
  return Found == Functions.end() ? ByFlags : Found->second;
}

Expected<JudgedObject> Intent::decode(StringRef Object,
                                      NameFilter IsWanted) const {
  std::set<StringRef> ModelFiles = {ByFlags.ModelFile};
  for (const auto &Entry : Functions)
    ModelFiles.insert(Entry.second.ModelFile);
  JudgedObject Whole{Object, {}, {}};
  for (const StringRef File : ModelFiles) {
    Expected<JudgedObject> Part = JudgedObject::read(
        Object, File, [&](StringRef Symbol) { return of(Symbol).Launched; },
        [&](StringRef Symbol) {
          return of(Symbol).ModelFile == File &&
                 (!IsWanted || IsWanted(Symbol));
        });
    if (!Part)
      return Part;
    append_range(Whole.Functions, Part->Functions);
    append_range(Whole.SkippedKernels, Part->SkippedKernels);
  }
  return Whole;
}

} // namespace coexec
