//===- MemoryConstraints.cpp - Accesses that may touch the same memory ----===//
//
// Stores to one space keep their order, so a load needs only the last store
// before it and the first after it that it may alias.
//
//===----------------------------------------------------------------------===//

#include "coexec/Check/FoldedBranch.h"
#include "coexec/Plugin/Constraints/Aliasing.h"
#include "coexec/Plugin/Constraints/Constraints.h"
#include "coexec/Plugin/Lowering/Origins.h"
#include "coexec/Plugin/Lowering/Statements.h"

using namespace llvm;

namespace coexec {
namespace {

/// After this many disjoint stores, a load counts as aliasing the next. This
/// keeps the number of alias queries linear in the size of a block.
constexpr size_t MaxQueries = 32;

using Space = MemorySpace;
enum class Access : uint8_t { None, Load, Store };

Access accessOf(const Instruction &I, bool Loads, bool IsStore, Space Where) {
  if (!I.Op.accessesMemory() || !(Loads || IsStore))
    return Access::None;
  if (I.Op.has(WritesLds))
    return Where == Space::Lds ? Access::Store : Access::Load;
  const bool Either = I.is(OpcodeTrait::Flat) || I.is(OpcodeTrait::CopiesLds);
  if (!Either && (I.Op.Is == Kind::Lds) != (Where == Space::Lds))
    return Access::None;
  return IsStore ? Access::Store : Access::Load;
}

/// The strongest of what the instructions that \p MI stands for do.
Access accessOf(const MachineInstr &MI, const Instruction &I, Space Where,
                InstructionSet &Isa) {
  Access Strongest = Access::None;
  if (MI.isInlineAsm()) {
    for (const StatementPart &Part : partsOf(MI, Isa))
      Strongest = std::max(
          Strongest, accessOf(Part.Timing, Part.Loads, Part.Stores, Where));
  } else if (isFoldedBranch(MI)) {
    for (const MachineInstr &Member : membersOf(MI))
      if (const auto Own = Isa.describe(Member.getOpcode()))
        Strongest = std::max(Strongest, accessOf(Member, *Own, Where, Isa));
  } else if (!isMarkedConstant(MI)) {
    Strongest = accessOf(I, MI.mayLoad(MachineInstr::IgnoreBundle),
                         MI.mayStore(MachineInstr::IgnoreBundle), Where);
  }
  return Strongest;
}

void orderBlock(Region &R, ArrayRef<NodeId> Loads,
                ArrayRef<NodeId> StoresInOrder,
                function_ref<bool(NodeId, NodeId)> MayAlias) {
  for (size_t I = 1; I < StoresInOrder.size(); ++I)
    R.Constraints.push_back({StoresInOrder[I - 1], StoresInOrder[I]});
  for (const NodeId Load : Loads) {
    const auto LinkNearest = [&](auto &&Candidates) {
      for (const auto [Queries, Store] : enumerate(Candidates)) {
        if (Queries == MaxQueries || MayAlias(Load, Store)) {
          R.Constraints.push_back(
              {std::min(Load, Store), std::max(Load, Store)});
          return;
        }
      }
    };
    const size_t After =
        lower_bound(StoresInOrder, Load) - StoresInOrder.begin();
    LinkNearest(reverse(StoresInOrder.take_front(After)));
    LinkNearest(StoresInOrder.drop_front(After));
  }
}

/// Timing only. LLVM waits for a load into LDS at each access that may see
/// it, and at each fence. Asynchronous copies are the author's to wait for.
void findLdsWaits(Region &R, Originals Source, BatchAAResults &AA) {
  if (any_of(R.Code, [](const Instruction &I) {
        return I.is(OpcodeTrait::AsyncMark) || I.is(OpcodeTrait::AsyncWait);
      }))
    return;
  std::vector<NodeId> Copies;
  for (const auto &[N, I] : enumerate(R.Code))
    if (I.Op.has(WritesLds) && I.Op.Counts == Counter::Load &&
        !I.Op.has(InAssembly))
      Copies.push_back(N);
  if (Copies.empty())
    return;
  for (const auto &[N, I] : enumerate(R.Code)) {
    if (I.is(OpcodeTrait::Fence) && I.Op.Waits.waitsOn(Counter::Lds))
      I.Op.Waits.require(Counter::Load, 0);
    if (I.Op.Is != Kind::Lds || I.Op.has(InAssembly) ||
        !Source[N]->mayLoadOrStore())
      continue;
    // Loads retire in order, so the nearest one that it may see decides.
    const size_t After = lower_bound(Copies, N) - Copies.begin();
    const size_t Reach = R.IsLoop ? Copies.size() : After;
    for (size_t Back = 1; Back <= std::min(Reach, MaxQueries); ++Back) {
      const NodeId From =
          Copies[(After + Copies.size() - Back) % Copies.size()];
      if (Source[From]->mayAlias(&AA, *Source[N], /*UseTBAA=*/true)) {
        R.LdsWaits.push_back({From, static_cast<NodeId>(N)});
        break;
      }
    }
  }
}

} // namespace

void addMemoryConstraints(Region &R, Originals Source, InstructionSet &Isa,
                          AAResults &AA, IterationBoundary Boundary) {
  BatchAAResults Aliases(AA);
  for (const Space Where : {Space::Lds, Space::Global}) {
    // A copy's memory operands may describe only its LDS end.
    const auto Undescribed = [&](NodeId N) {
      return R.Code[N].is(OpcodeTrait::CopiesLds) &&
             (Where == Space::Global || !R.Code[N].Op.has(WritesLds));
    };
    const auto MayAlias = [&](NodeId A, NodeId B) {
      return Boundary.mayLieBetween(A, B) || Undescribed(A) || Undescribed(B) ||
             mayAliasInAnyLanes(*Source[A], *Source[B], Where, Aliases);
    };
    std::vector<NodeId> Loads;
    std::vector<NodeId> StoresInOrder;
    for (const auto [N, MI] : enumerate(Source)) {
      if (!MI)
        orderBlock(R, std::exchange(Loads, {}),
                   std::exchange(StoresInOrder, {}), MayAlias);
      else if (const Access A = accessOf(*MI, R.Code[N], Where, Isa);
               A != Access::None)
        (A == Access::Load ? Loads : StoresInOrder).push_back(N);
    }
  }
  findLdsWaits(R, Source, Aliases);
}

} // namespace coexec
