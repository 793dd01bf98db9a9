//===- FlowCounts.cpp - How often blocks and branches ran -----------------===//

#include "coexec/Analyze/Trace/FlowCounts.h"
#include "llvm/ADT/Sequence.h"

using namespace llvm;

namespace coexec {
namespace {

/// Traces count no hits for these, even where they run.
bool mayGoUntraced(const Instruction &I) {
  return I.Op.Is == Kind::Free || I.Op.Is == Kind::BankSwitch ||
         I.is(OpcodeTrait::WaitsForAlu);
}

std::optional<double> runsOf(const ControlFlow::Block &B,
                             const MeasuredKernel &M) {
  std::optional<double> Runs;
  for (const unsigned Index : seq(B.Begin, B.End))
    if (const auto Hits = static_cast<double>(M.Counts[Index].Hits);
        Hits != 0 || !mayGoUntraced(M.Code.Code[Index]))
      Runs = std::max(Runs.value_or(0), Hits);
  return Runs;
}

/// Counts, some of them unknown, and the sums that tie them together.
class Equations {
public:
  unsigned addCount(std::optional<double> Known) {
    Counts.push_back(Known);
    SumsWith.emplace_back();
    return Counts.size() - 1;
  }

  void addSum(unsigned Total, ArrayRef<unsigned> Parts) {
    for (const unsigned Count : Parts)
      SumsWith[Count].push_back(Sums.size());
    SumsWith[Total].push_back(Sums.size());
    Open.push_back(Sums.size());
    Sums.push_back({Total, to_vector(Parts)});
  }

  void solve() {
    while (!Open.empty())
      solveOne(Sums[Open.pop_back_val()]);
  }

  std::optional<double> operator[](unsigned Count) const {
    return Counts[Count];
  }

private:
  struct Sum {
    unsigned Total;
    SmallVector<unsigned> Parts;
  };

  void solveOne(const Sum &S) {
    double Known = 0;
    SmallVector<unsigned> Unknown;
    for (const unsigned Part : S.Parts) {
      Known += Counts[Part].value_or(0);
      if (!Counts[Part])
        Unknown.push_back(Part);
    }
    if (!Counts[S.Total]) {
      if (Unknown.empty())
        set(S.Total, Known);
      return;
    }
    // Waves that the trace cuts off can make the difference negative.
    const double Left = std::max(0.0, *Counts[S.Total] - Known);
    if (Unknown.size() == 1 || Left == 0)
      for (const unsigned Part : Unknown)
        set(Part, Left);
  }

  void set(unsigned Count, double Value) {
    Counts[Count] = Value;
    append_range(Open, SumsWith[Count]);
  }

  std::vector<std::optional<double>> Counts;
  std::vector<SmallVector<unsigned, 2>> SumsWith; ///< By count.
  std::vector<Sum> Sums;
  SmallVector<unsigned> Open; ///< Sums that may have become solvable.
};

} // namespace

std::map<unsigned, double> measureOdds(const MeasuredKernel &M,
                                       const ControlFlow &Flow) {
  const ArrayRef<ControlFlow::Block> Blocks = Flow.blocks();
  Equations Counts;
  // So a block's count has the block's number.
  for (const ControlFlow::Block &B : Blocks)
    Counts.addCount(runsOf(B, M));
  std::vector<SmallVector<unsigned, 2>> In(Blocks.size()), Out(Blocks.size());
  for (const auto &[From, B] : enumerate(Blocks))
    for (const unsigned To : B.Successors)
      In[To].push_back(Out[From].emplace_back(Counts.addCount(std::nullopt)));
  // Waves start in the first block that ran.
  bool HasStarted = false;
  for (const unsigned B : seq<unsigned>(Blocks.size())) {
    const bool Starts = !HasStarted && Counts[B] != 0.0;
    HasStarted |= Starts;
    if (!Starts && !In[B].empty())
      Counts.addSum(B, In[B]);
    if (!Out[B].empty())
      Counts.addSum(B, Out[B]);
  }
  Counts.solve();

  std::map<unsigned, double> Odds;
  for (const auto &[B, Edges] : zip_equal(Blocks, Out)) {
    if (Edges.size() != 2)
      continue;
    const std::optional<double> Jumps = Counts[Edges[0]],
                                Falls = Counts[Edges[1]];
    if (Jumps && Falls && *Jumps + *Falls > 0)
      Odds[B.End - 1] = *Jumps / (*Jumps + *Falls);
  }
  return Odds;
}

} // namespace coexec
