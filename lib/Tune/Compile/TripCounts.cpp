//===- TripCounts.cpp - The trips that recorded arguments give ------------===//

#include "coexec/Tune/Compile/TripCounts.h"
#include "coexec/Judge/StatedLaunch.h"
#include "coexec/Support/MatrixWork.h"
#include "llvm/Analysis/AssumptionCache.h"
#include "llvm/Analysis/ConstantFolding.h"
#include "llvm/Analysis/LoopInfo.h"
#include "llvm/Analysis/ScalarEvolution.h"
#include "llvm/Analysis/TargetLibraryInfo.h"
#include "llvm/IR/Dominators.h"
#include "llvm/IR/Module.h"
#include "llvm/Transforms/Utils/Cloning.h"
#include "llvm/Transforms/Utils/Local.h"

using namespace llvm;

namespace coexec::tune {
namespace {

class LoopCounter {
public:
  explicit LoopCounter(Function &F)
      : Library(F.getParent()->getTargetTriple()), LibraryInfo(Library),
        Assumptions(F), Dominators(F), Loops(Dominators),
        Evolution(F, LibraryInfo, Assumptions, Dominators, Loops) {}

  const LoopInfo &loops() const { return Loops; }

  /// 0 if it is not a constant.
  unsigned tripsFrom(const BasicBlock &Header) {
    return Loops.isLoopHeader(&Header)
               ? Evolution.getSmallConstantTripCount(Loops.getLoopFor(&Header))
               : 1;
  }

private:
  TargetLibraryInfoImpl Library;
  TargetLibraryInfo LibraryInfo;
  AssumptionCache Assumptions;
  DominatorTree Dominators;
  LoopInfo Loops;
  ScalarEvolution Evolution;
};

/// The headers of the loops that the judge gives the stated trips to: those
/// with matrix work, no constant count, and no other such loop inside.
SmallVector<const BasicBlock *> findUncountedLoops(Function &Kernel) {
  LoopCounter Counter(Kernel);
  SmallVector<const BasicBlock *> Headers;
  SmallPtrSet<const Loop *, 4> Outer;
  // Inner loops come first.
  for (const Loop *L : reverse(Counter.loops().getLoopsInPreorder())) {
    if (Outer.contains(L) || Counter.tripsFrom(*L->getHeader()) != 0 ||
        none_of(L->blocks(),
                [](const BasicBlock *B) { return any_of(*B, isMatrixWork); }))
      continue;
    Headers.push_back(L->getHeader());
    for (; L; L = L->getParentLoop())
      Outer.insert(L);
  }
  return Headers;
}

/// Null if there are no bytes, or the parameter has changed its size since it
/// was recorded.
Constant *valueOf(Argument &Parameter, StringRef Bytes) {
  Module &M = *Parameter.getParent()->getParent();
  Type *Passed = Parameter.hasByRefAttr() ? Parameter.getParamByRefType()
                                          : Parameter.getType();
  if (Bytes.empty() ||
      Bytes.size() != M.getDataLayout().getTypeAllocSize(Passed))
    return nullptr;
  Constant *Data =
      ConstantDataArray::getString(M.getContext(), Bytes, /*AddNull=*/false);
  if (!Parameter.hasByRefAttr())
    return ConstantFoldLoadFromConst(Data, Passed, M.getDataLayout());
  return new GlobalVariable(M, Data->getType(), /*isConstant=*/true,
                            GlobalValue::PrivateLinkage, Data, "", nullptr,
                            GlobalValue::NotThreadLocal,
                            Parameter.getType()->getPointerAddressSpace());
}

void foldConstants(Function &F) {
  for (bool HasChanged = true; HasChanged;) {
    HasChanged = removeUnreachableBlocks(F);
    for (BasicBlock &Block : F)
      HasChanged |= SimplifyInstructionsInBlock(&Block);
  }
}

/// The trips of each of \p Headers that a launch with \p Values may reach.
std::set<unsigned> countTrips(Function &Kernel, const ArgumentValues &Values,
                              ArrayRef<const BasicBlock *> Headers) {
  ValueToValueMapTy Copies;
  for (auto [Parameter, Bytes] : zip(Kernel.args(), Values))
    if (Constant *Known = valueOf(Parameter, Bytes))
      Copies[&Parameter] = Known;
  Function *Copy = CloneFunction(&Kernel, Copies);
  // Null pointers were replaced by constants above, so the rest are not null.
  for (Argument &Parameter : Copy->args())
    if (Parameter.getType()->isPointerTy())
      Parameter.addAttr(Attribute::NonNull);
  foldConstants(*Copy);
  std::set<unsigned> Trips;
  {
    LoopCounter Counter(*Copy);
    for (const BasicBlock *Header : Headers)
      if (const Value *Reached = Copies.lookup(Header))
        Trips.insert(Counter.tripsFrom(*cast<BasicBlock>(Reached)));
  }
  Copy->eraseFromParent();
  return Trips;
}

} // namespace

std::string findTrips(Function &Kernel,
                      const std::set<ArgumentValues> &Launches) {
  const SmallVector<const BasicBlock *> Headers = findUncountedLoops(Kernel);
  if (Headers.empty())
    return "";
  std::set<unsigned> Trips;
  for (const ArgumentValues &Values : Launches) {
    const std::set<unsigned> Own = countTrips(Kernel, Values, Headers);
    // coexec-trips takes 1 to TripRange::Most, so a launch that reaches no loop
    // counts as one trip.
    if (Own.empty())
      Trips.insert(1);
    for (const unsigned Count : Own)
      Trips.insert(std::min(Count, TripRange::Most));
  }
  if (Trips.empty() || Trips.contains(0))
    return "";
  return std::to_string(*Trips.begin()) +
         (Trips.size() == 1 ? "" : "-" + std::to_string(*Trips.rbegin()));
}

} // namespace coexec::tune
