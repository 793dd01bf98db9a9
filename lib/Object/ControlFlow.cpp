//===- ControlFlow.cpp - Blocks and loops of final code -------------------===//

#include "coexec/Object/ControlFlow.h"
#include "llvm/ADT/DenseMap.h"
#include "llvm/ADT/SCCIterator.h"
#include "llvm/ADT/Sequence.h"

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

/// The cycles among \p Part, once the edges into \p Cut are gone.
std::vector<BlockSet> cyclesIn(ArrayRef<unsigned> Part,
                               std::optional<unsigned> Cut,
                               ArrayRef<SmallVector<unsigned, 2>> Successors) {
  std::vector<Vertex> Vertices(Part.size());
  Vertex Root;
  for (const auto &[Block, V] : zip_equal(Part, Vertices)) {
    V.Block = Block;
    Root.Next.push_back(&V);
    for (const unsigned To : Successors[Block])
      if (const auto *Found = lower_bound(Part, To);
          To != Cut && Found != Part.end() && *Found == To)
        V.Next.push_back(&Vertices[Found - Part.begin()]);
  }
  std::vector<BlockSet> Cycles;
  for (auto Component = scc_begin(&Root); !Component.isAtEnd(); ++Component) {
    if (!Component.hasCycle())
      continue;
    BlockSet &Members = Cycles.emplace_back();
    for (const Vertex *V : *Component)
      Members.push_back(V->Block);
    sort(Members);
  }
  return Cycles;
}

BlockSet allOf(size_t Count) {
  BlockSet All;
  append_range(All, seq<unsigned>(Count));
  return All;
}

} // namespace

ControlFlow::ControlFlow(const Kernel &K) : K(K) {
  std::vector<bool> Leads(K.Code.size() + 1);
  for (const auto &[Index, Line] : enumerate(K.Lines)) {
    if (Line.Target)
      Leads[*Line.Target] = true;
    if (Line.Target || !Line.FallsThrough)
      Leads[Index + 1] = true;
  }
  std::vector<unsigned> BlockOf;
  for (const auto &[Index, I] : enumerate(K.Code)) {
    if (Index == 0 || Leads[Index])
      Blocks.push_back({ArrayRef(&I, size_t{0}), {}});
    Blocks.back().Code = {Blocks.back().Code.data(), &I + 1};
    BlockOf.push_back(Blocks.size() - 1);
  }
  Successors.resize(Blocks.size());
  for (unsigned B = 0; B < Blocks.size(); ++B) {
    const Listing &Last = K.Lines[firstOf(B) + Blocks[B].Code.size() - 1];
    if (Last.Target)
      link(B, BlockOf[*Last.Target]);
    if (Last.FallsThrough && B + 1 < Blocks.size())
      link(B, B + 1);
  }
  ClosesFragment =
      K.IsFragment && !K.Code.empty() &&
      !K.Code.back().is(OpcodeTrait::EndsProgram) &&
      cyclesIn(allOf(Blocks.size()), std::nullopt, Successors).empty();
  if (ClosesFragment)
    link(Blocks.size() - 1, 0);
}

void ControlFlow::link(unsigned From, unsigned To) {
  Successors[From].push_back(To);
  Blocks[To].Predecessors.push_back(From);
}

/// A barrier that a branch can skip, and that guards no memory access.
bool ControlFlow::isConditionalBarrier(unsigned Block) const {
  const BasicBlock &B = Blocks[Block];
  return B.Predecessors.size() == 1 && Successors[Block].size() == 1 &&
         is_contained(Successors[B.Predecessors.front()],
                      Successors[Block].front()) &&
         any_of(B.Code,
                [](const Instruction &I) { return I.Op.isBarrier(); }) &&
         none_of(B.Code,
                 [](const Instruction &I) { return I.Op.accessesMemory(); });
}

std::vector<InnerLoop> ControlFlow::innerLoops() const {
  std::vector<BlockSet> Innermost;
  std::vector<BlockSet> Open =
      cyclesIn(allOf(Blocks.size()), std::nullopt, Successors);
  while (!Open.empty()) {
    const BlockSet Cycle = std::move(Open.back());
    Open.pop_back();
    const auto Header = find_if(Cycle, [&](unsigned B) {
      return any_of(Blocks[B].Predecessors,
                    [&](unsigned P) { return !binary_search(Cycle, P); });
    });
    const std::vector<BlockSet> Nested = cyclesIn(
        Cycle, Header == Cycle.end() ? Cycle.front() : *Header, Successors);
    if (Nested.empty())
      Innermost.push_back(Cycle);
    append_range(Open, Nested);
  }
  sort(Innermost);

  std::vector<InnerLoop> Loops;
  unsigned Passed = 0;
  bool Staggered = false;
  for (const BlockSet &Cycle : Innermost) {
    for (; Passed < Cycle.front(); ++Passed)
      Staggered ^= isConditionalBarrier(Passed);
    Passed = std::max(Passed, Cycle.back() + 1);
    InnerLoop &Loop = Loops.emplace_back(
        InnerLoop{{}, static_cast<unsigned>(Cycle.size()), Staggered});
    for (const unsigned B : Cycle)
      append_range(
          Loop.Body,
          seq<unsigned>(firstOf(B), firstOf(B) + Blocks[B].Code.size()));
  }
  return Loops;
}

} // namespace coexec
