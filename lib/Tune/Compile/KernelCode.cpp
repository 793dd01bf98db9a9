//===- KernelCode.cpp - The code that a kernel is tuned on ----------------===//

#include "coexec/Tune/Compile/KernelCode.h"
#include "coexec/Support/Annotations.h"
#include "coexec/Support/DynamicLds.h"
#include "coexec/Support/IrDigest.h"
#include "coexec/Support/KernelName.h"
#include "coexec/Tune/Compile/Candidates.h"
#include "coexec/Tune/Compile/TripCounts.h"
#include "llvm/IR/InstIterator.h"
#include "llvm/IR/IntrinsicInst.h"
#include "llvm/IR/LLVMContext.h"
#include "llvm/IR/Module.h"
#include "llvm/IRReader/IRReader.h"
#include "llvm/Support/AMDGPUAddrSpace.h"
#include "llvm/Support/SourceMgr.h"

using namespace llvm;

namespace coexec::tune {
namespace {

bool hasAtomics(const Function &F) {
  return any_of(instructions(F), [](const Instruction &I) {
    const auto *Call = dyn_cast<IntrinsicInst>(&I);
    return isa<AtomicRMWInst, AtomicCmpXchgInst>(I) ||
           (Call && Call->getCalledFunction()->getName().contains("atomic"));
  });
}

/// The IR calls a `__constant__` variable constant, though the host may write
/// it. One with an initial value is most likely a fixed table.
bool isSetAtRunTime(const GlobalVariable &V) {
  if (!is_contained({AMDGPUAS::GLOBAL_ADDRESS, AMDGPUAS::CONSTANT_ADDRESS},
                    V.getAddressSpace()))
    return false;
  return !V.isConstant() ||
         (V.isExternallyInitialized() && V.hasInitializer() &&
          V.getInitializer()->isNullValue());
}

void addVariables(const User &Operation, std::set<std::string> &Variables) {
  for (const Value *Operand : Operation.operands())
    if (const auto *V = dyn_cast<GlobalVariable>(Operand);
        V && isSetAtRunTime(*V))
      Variables.emplace(V->getName());
    else if (isa<ConstantExpr, ConstantAggregate>(Operand))
      addVariables(*cast<User>(Operand), Variables);
}

/// Returns whether the file has another data layout than the target.
bool addAsParsed(StringRef IrPath, const ParserCallbacks &Callbacks,
                 const ChosenKernels &Recorded, KernelCodes &All) {
  LLVMContext Context;
  SMDiagnostic Ignored;
  const std::unique_ptr<Module> M =
      parseIRFile(IrPath, Ignored, Context, Callbacks);
  if (!M)
    return false;
  for (const auto &[F, Name, Value] : annotationsOf(*M))
    if (Name == StrategyAttribute && !F->hasFnAttribute(Name))
      F->addFnAttr(Name, Value);
  for (Function &F : *M) {
    if (F.isDeclaration() || F.getCallingConv() != CallingConv::AMDGPU_KERNEL)
      continue;
    const auto [Own, Reached] = digestIr(F);
    const std::string Symbol = withoutUnitId(F.getName()).str();
    KernelCode &Code = All[Symbol];
    if (Code.Digests.empty()) {
      for (const Function *Callee : drop_begin(Reached))
        Code.Callees.emplace_back(Callee->getName());
      Code.Bound = LaunchBound::of(F);
      Code.MayUseDynamicLds =
          any_of(make_pointee_range(Reached), mayUseDynamicLds);
      Code.HasAtomics = any_of(make_pointee_range(Reached), hasAtomics);
      for (const Function *Each : Reached)
        for (const Instruction &I : instructions(Each))
          addVariables(I, Code.Variables);
      // A callee's loops would be given the same trips.
      if (Recorded.contains(Symbol) && Code.Callees.empty())
        Code.Trips = findTrips(F, Recorded.at(Symbol).Arguments);
    }
    if (!is_contained(Code.Digests, Own))
      Code.Digests.push_back(Own);
    const StringRef Strategy =
        F.getFnAttribute(StrategyAttribute).getValueAsString();
    Code.OptsOut = !Strategy.empty() && Strategy != PlainCoExec;
  }
  return M->getDataLayout() !=
         DataLayout(Triple("amdgcn-amd-amdhsa").computeDataLayout());
}

} // namespace

void addKernelCodes(StringRef IrPath, KernelCodes &All,
                    const ChosenKernels &Recorded) {
  // Where text leaves an alignment out, Clang takes it from the file's own
  // layout, and llc from the target's.
  if (addAsParsed(IrPath, {}, Recorded, All) && IrPath.ends_with(".ll"))
    addAsParsed(IrPath, ParserCallbacks([](StringRef, StringRef) {
                  return Triple("amdgcn-amd-amdhsa").computeDataLayout();
                }),
                Recorded, All);
}

const KernelCode &codeOf(const KernelCodes &All, StringRef Symbol) {
  static const KernelCode Unknown;
  const auto Found = All.find(withoutUnitId(Symbol).str());
  return Found == All.end() ? Unknown : Found->second;
}

} // namespace coexec::tune
