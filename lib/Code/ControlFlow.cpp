//===- ControlFlow.cpp - Blocks and loops of final code -------------------===//

#include "coexec/Code/ControlFlow.h"
#include "llvm/ADT/PostOrderIterator.h"
#include "llvm/ADT/SCCIterator.h"
#include "llvm/ADT/Sequence.h"
#include "llvm/ADT/SmallVectorExtras.h"

using namespace llvm;

namespace coexec {
namespace {

/// A block, with only its edges inside the part that is being searched.
struct Vertex {
  unsigned Block = 0;
  std::vector<Vertex *> Next;
};

} // namespace
} // namespace coexec

template <> struct llvm::GraphTraits<coexec::Vertex *> {
  // NOLINTBEGIN(readability-identifier-naming)
  using NodeRef = coexec::Vertex *;
  using ChildIteratorType = std::vector<NodeRef>::iterator;
  static NodeRef getEntryNode(NodeRef V) { return V; }
  static ChildIteratorType child_begin(NodeRef V) { return V->Next.begin(); }
  static ChildIteratorType child_end(NodeRef V) { return V->Next.end(); }
  // NOLINTEND(readability-identifier-naming)
};

namespace coexec {
namespace {

using BlockSet = std::vector<unsigned>;
using verify::FinalInstruction;

/// A vertex for each block of \p Part, without the edges into \p Cut, and then
/// a root that leads to them all.
std::vector<Vertex> graphOf(ArrayRef<unsigned> Part,
                            std::optional<unsigned> Cut,
                            ArrayRef<ControlFlow::Block> Blocks) {
  std::vector<Vertex> Vertices(Part.size() + 1);
  for (const auto &[Block, V] : zip(Part, Vertices)) {
    V.Block = Block;
    Vertices.back().Next.push_back(&V);
    for (const unsigned To : Blocks[Block].Successors)
      if (const auto *Found = lower_bound(Part, To);
          To != Cut && Found != Part.end() && *Found == To)
        V.Next.push_back(&Vertices[Found - Part.begin()]);
  }
  return Vertices;
}

/// The cycles among \p Part, once the edges into \p Cut are gone, in layout
/// order.
std::vector<BlockSet> cyclesIn(ArrayRef<unsigned> Part,
                               std::optional<unsigned> Cut,
                               ArrayRef<ControlFlow::Block> Blocks) {
  std::vector<Vertex> Graph = graphOf(Part, Cut, Blocks);
  std::vector<BlockSet> Cycles;
  for (auto Component = scc_begin(&Graph.back()); !Component.isAtEnd();
       ++Component) {
    if (!Component.hasCycle())
      continue;
    BlockSet &Members = Cycles.emplace_back();
    for (const Vertex *V : *Component)
      Members.push_back(V->Block);
    sort(Members);
  }
  sort(Cycles);
  return Cycles;
}

/// The cycles among \p Part that lie between a backward branch and its target,
/// with no other such pair between the two.
std::vector<BlockSet> innermostCyclesIn(ArrayRef<unsigned> Part,
                                        ArrayRef<ControlFlow::Block> Blocks) {
  std::vector<BlockSet> Cycles;
  size_t Unclaimed = 0;
  for (const auto [Last, Block] : enumerate(Part)) {
    for (const unsigned To : Blocks[Block].Successors) {
      const size_t First = lower_bound(Part, To) - Part.begin();
      if (First < Unclaimed || First > Last || Part[First] != To)
        continue;
      append_range(Cycles, cyclesIn(Part.slice(First, Last + 1 - First),
                                    std::nullopt, Blocks));
      Unclaimed = Last + 1;
    }
  }
  return Cycles;
}

BlockSet allOf(size_t Count) {
  BlockSet All;
  append_range(All, seq<unsigned>(Count));
  return All;
}

} // namespace

ControlFlow::ControlFlow(const verify::FinalCode &Code, bool IsFragment)
    : Code(Code), IsFragment(IsFragment) {
  findBlocks();
  ClosesFragment =
      IsFragment && Code.size() != 0 &&
      !Code.Instructions.back().InModel.is(OpcodeTrait::EndsProgram) &&
      cyclesIn(allOf(Blocks.size()), std::nullopt, Blocks).empty();
  if (ClosesFragment)
    link(Blocks.size() - 1, 0);
  countWorkAhead();
  findLoops();
  countLaterNests();
  classifyLoops();
  findStaggeredLoops();
}

void ControlFlow::findBlocks() {
  std::vector<unsigned> BlockOf;
  for (const auto &[Index, I] : enumerate(Code.Instructions)) {
    if (Index == 0 || I.has(verify::BranchTarget) || Code[Index - 1].isBranch())
      Blocks.emplace_back().Begin = Index;
    Blocks.back().End = Index + 1;
    Blocks.back().MatrixInstructions += I.Runs == verify::Pipeline::Matrix;
    BlockOf.push_back(Blocks.size() - 1);
  }
  for (unsigned B = 0; B < Blocks.size(); ++B) {
    const FinalInstruction &Last = codeOf(Blocks[B]).back();
    if (Last.Target != FinalInstruction::NoTarget)
      link(B, BlockOf[Last.Target]);
    if (Last.FallsThrough && B + 1 < Blocks.size())
      link(B, B + 1);
  }
}

void ControlFlow::link(unsigned From, unsigned To) {
  Blocks[From].Successors.push_back(To);
  Blocks[To].Predecessors.push_back(From);
}

/// In post order, the target of a back edge has yet to get its count.
void ControlFlow::countLaterNests() {
  std::vector<Vertex> Graph =
      graphOf(allOf(Blocks.size()), std::nullopt, Blocks);
  std::vector<unsigned> Nests(Blocks.size()); // From each block on.
  // A component comes after all those that it leads to.
  for (auto Component = scc_begin(&Graph.back()); !Component.isAtEnd();
       ++Component) {
    if (Component->front() == &Graph.back())
      break;
    unsigned Later = 0;
    for (const Vertex *V : *Component)
      for (const Vertex *To : V->Next)
        Later = std::max(Later, Nests[To->Block]);
    for (const Vertex *V : *Component)
      Nests[V->Block] = Later + (Component.hasCycle() ? 1 : 0);
  }
  for (Loop &L : Loops)
    L.LaterNests = Nests[L.Header] - 1;
}

void ControlFlow::countWorkAhead() {
  std::vector<Vertex> Graph =
      graphOf(allOf(Blocks.size()), std::nullopt, Blocks);
  for (const Vertex *V : post_order(&Graph.back())) {
    if (V == &Graph.back())
      continue;
    Block &B = Blocks[V->Block];
    for (const unsigned To : B.Successors)
      B.Ahead = std::max(B.Ahead, Blocks[To].Ahead);
    B.Ahead.MatrixInstructions += B.MatrixInstructions;
    B.Ahead.Accesses +=
        count_if(codeOf(B), std::mem_fn(&FinalInstruction::isVectorAccess));
    B.Ahead.Instructions += B.End - B.Begin;
  }
}

/// Code that is written by hand may enter a loop in several places, and those
/// may lie in its inner loops. The header is then where its last block jumps
/// back to.
unsigned ControlFlow::headerOf(const Loop &L) const {
  const auto Entries = to_vector(make_filter_range(L.Blocks, [&](unsigned B) {
    return any_of(Blocks[B].Predecessors,
                  [&](unsigned P) { return !L.contains(P); });
  }));
  if (Entries.size() <= 1)
    return Entries.empty() ? L.Blocks.front() : Entries.front();
  return *find_if(Blocks[L.Blocks.back()].Successors,
                  [&](unsigned To) { return L.contains(To); });
}

void ControlFlow::findLoops() {
  std::vector<Loop> Open;
  const auto OpenCycles = [&](std::vector<BlockSet> Cycles, unsigned Parent) {
    for (BlockSet &Cycle : reverse(Cycles))
      Open.push_back({0, std::move(Cycle), Parent});
  };
  OpenCycles(cyclesIn(allOf(Blocks.size()), std::nullopt, Blocks), NoLoop);
  while (!Open.empty()) {
    Loop &L = Loops.emplace_back(std::move(Open.back()));
    Open.pop_back();
    L.Header = headerOf(L);
    for (const unsigned B : L.Blocks) {
      Blocks[B].Loop = Loops.size() - 1;
      L.HasMatrixWork |= Blocks[B].MatrixInstructions != 0;
    }
    L.Depth = L.Parent == NoLoop ? 0 : Loops[L.Parent].Depth + 1;
    std::vector<BlockSet> Inner = cyclesIn(L.Blocks, L.Header, Blocks);
    if (L.Depth + 1 >= MaxDepth && !Inner.empty()) {
      IsTooDeep = true;
      L.Height = MaxDepth; // It is not known, and the loop is not to be walked.
      Inner = L.Depth < MaxDepth ? innermostCyclesIn(L.Blocks, Blocks)
                                 : std::vector<BlockSet>();
    }
    OpenCycles(std::move(Inner), Loops.size() - 1);
  }
}

/// A waterfall loop serves the lanes that share a value with the first one. A
/// spin loop sleeps, retries an atomic, or does little but load and compare.
bool ControlFlow::isWaterfallOrSpin(const Loop &L) const {
  constexpr size_t LongestPoll = 16;
  const std::vector<unsigned> Body = bodyOf(L);
  const auto Has = [&](OpcodeTrait Wanted) {
    return any_of(Body, [&](unsigned I) { return Code[I].InModel.is(Wanted); });
  };
  const bool OnlyPolls = Body.size() <= LongestPoll &&
                         Has(OpcodeTrait::Loads) && !Has(OpcodeTrait::Stores) &&
                         !Has(OpcodeTrait::Adds) &&
                         !Has(OpcodeTrait::CopiesLds);
  return (Has(OpcodeTrait::ReadsFirstLane) &&
          Has(OpcodeTrait::BranchesWithLanes)) ||
         Has(OpcodeTrait::Spins) || OnlyPolls;
}

void ControlFlow::classifyLoops() {
  for (Loop &L : reverse(Loops)) {
    if (L.Parent == NoLoop)
      continue;
    Loop &Parent = Loops[L.Parent];
    L.IsBrief = !L.HasMatrixWork && L.Height == 0 && isWaterfallOrSpin(L);
    Parent.Height = std::max(Parent.Height, L.Height + 1);
    Parent.IsNest |= !L.IsBrief && L.HasMatrixWork == Parent.HasMatrixWork;
  }
}

bool staggersWaves(ArrayRef<OpcodeRef> Block) {
  return any_of(
             Block,
             [](OpcodeRef Op) { return Op.is(OpcodeTrait::SignalsBarrier); }) &&
         none_of(Block, [](OpcodeRef Op) {
           return simpleOperation(Op->Is).accessesMemory();
         });
}

bool ControlFlow::isConditionalBarrier(unsigned Index) const {
  const Block &B = Blocks[Index];
  return B.Predecessors.size() == 1 && B.Successors.size() == 1 &&
         is_contained(Blocks[B.Predecessors.front()].Successors,
                      B.Successors.front()) &&
         staggersWaves(
             map_to_vector(codeOf(B), std::mem_fn(&FinalInstruction::InModel)));
}

void ControlFlow::findStaggeredLoops() {
  std::vector<bool> StaggeredAt;
  bool Staggered = false;
  for (const auto &[Index, B] : enumerate(Blocks)) {
    StaggeredAt.push_back(Staggered);
    if (B.Loop == NoLoop || Loops[B.Loop].IsNest)
      Staggered ^= isConditionalBarrier(Index);
  }
  for (Loop &L : Loops)
    L.Staggered = StaggeredAt[L.Blocks.front()];
}

std::vector<unsigned> ControlFlow::bodyOf(const Loop &L) const {
  std::vector<unsigned> Body;
  for (const unsigned B : L.Blocks)
    append_range(Body, seq(Blocks[B].Begin, Blocks[B].End));
  return Body;
}

} // namespace coexec
