//===- HotPath.cpp - What a wave runs in a loop, and how often ------------===//

#include "coexec/Code/HotPath.h"
#include "coexec/Code/ScalarValues.h"
#include "coexec/Verify/Verifier.h"
#include "llvm/ADT/Sequence.h"
#include <cmath>

using namespace llvm;

namespace coexec {
namespace {

using Block = ControlFlow::Block;
using Loop = ControlFlow::Loop;

/// Odds are rounded to whole parts of this, so a walk repeats within as many
/// iterations.
constexpr unsigned MaxIterations = 16;
constexpr unsigned MaxHeight = 3;
/// This bounds the time that a simulation takes. A walk that would be longer is
/// made with fewer trips of its inner loops.
constexpr size_t MaxSteps = 1 << 16;

/// Trip counts multiply in a nest of three levels or more, so that even a small
/// one would reach MaxSteps. Its walk is kept in proportion to its code.
size_t stepLimit(const Loop &Root, size_t BodySize) {
  constexpr size_t Least = 1024;
  return Root.Height < 2 ? MaxSteps
                         : std::clamp(NominalTrips * BodySize, Least, MaxSteps);
}

/// For the block that ends in a branch, the successor that does not go on to
/// leave its loop. LLVM turns many a break into a flag and a later test of it.
using StayingSides = DenseMap<unsigned, unsigned>;

class Walk {
public:
  enum class Result : uint8_t { Done, TooLong, FoundBreak };

  Walk(const ControlFlow &Flow, const Loop &Root, const Assumptions &Assumed,
       StayingSides &Staying, unsigned TripLimit)
      : Flow(Flow), Root(Root), Assumed(Assumed), Staying(Staying),
        TripLimit(TripLimit), Values(*Flow.code().Target) {}

  Result run(HotPath &Path) {
    const size_t BodySize = Flow.bodyOf(Root).size();
    const size_t Limit = BodySize + stepLimit(Root, BodySize);
    Path.Instructions.clear();
    for (Path.Iterations = 1;; ++Path.Iterations) {
      if (const Result Ended =
              runIteration(Path.Instructions, Path.Instructions.size() + Limit);
          Ended != Result::Done)
        return Ended;
      const bool Repeats = all_of(make_second_range(Credit),
                                  [](unsigned Parts) { return Parts == 0; });
      if (has_single_bit(Path.Iterations) &&
          (Repeats || Path.Iterations == MaxIterations ||
           Path.Instructions.size() > Limit)) {
        Path.AssumesMatrixTrips = AssumesMatrixTrips;
        return Result::Done;
      }
    }
  }

private:
  /// One run of an inner loop, from its entry.
  struct Visit {
    unsigned Trips = 0;
    /// The walk has steered round a break, so the flag for it means nothing.
    bool AvoidedBreak = false;
  };

  Result runIteration(std::vector<unsigned> &Instructions, size_t Limit) {
    LastGuess.reset();
    unsigned Now = Root.Header;
    do {
      const Block &B = Flow.blocks()[Now];
      for (const unsigned Index : seq(B.Begin, B.End)) {
        Values.execute(Flow.code()[Index]);
        Instructions.push_back(Index);
      }
      if (Instructions.size() > Limit)
        return Result::TooLong;
      const std::optional<unsigned> Next = successorOf(Now);
      if (!Next)
        return Result::FoundBreak;
      countTrip(Now, *Next);
      Now = *Next;
    } while (Now != Root.Header);
    return Result::Done;
  }

  void countTrip(unsigned From, unsigned To) {
    const unsigned Entered = Flow.blocks()[To].Loop;
    const Loop &L = Flow.loops()[Entered];
    if (!L.contains(From))
      Visits[Entered] = {1};
    else if (To == L.Header)
      ++Visits[Entered].Trips;
  }

  /// Empty if an earlier guess turns out to have been a break.
  std::optional<unsigned> successorOf(unsigned Now) {
    const Block &B = Flow.blocks()[Now];
    if (B.Successors.size() == 1)
      return B.Successors.front();
    const std::optional<bool> Known = Values.isTaken(Flow.code()[B.End - 1]);
    const Loop &Own = Flow.loops()[B.Loop];
    for (const bool Jumps : {true, false}) {
      if (!Root.contains(side(B, Jumps))) {
        if (Known != Jumps || !LastGuess)
          return side(B, !Jumps);
        Staying.insert(*LastGuess);
        return std::nullopt;
      }
    }
    for (const bool Jumps : {true, false})
      if (!Own.contains(side(B, Jumps)))
        return side(B, leaves(B, Jumps, Known) ? Jumps : !Jumps);
    return side(B, jumps(Now, Known));
  }

  static unsigned side(const Block &B, bool Jumps) {
    return B.Successors[Jumps ? 0 : 1];
  }

  std::optional<double> oddsOf(const Block &B) const {
    const auto Given = Assumed.Odds.find(B.End - 1);
    return Given == Assumed.Odds.end() ? std::nullopt
                                       : std::optional(Given->second);
  }

  /// Whether the walk leaves an inner loop at the end of \p B.
  bool leaves(const Block &B, bool LeavesByJumping, std::optional<bool> Known) {
    const Loop &L = Flow.loops()[B.Loop];
    const Visit &Current = Visits[B.Loop];
    if (Current.Trips >= TripLimit)
      return true;
    if (const std::optional<double> Odds = oddsOf(B))
      return hasRunItsTrips(Current.Trips, LeavesByJumping ? *Odds : 1 - *Odds);
    if (const double Trips = Assumed.KnownTrips.lookup(&L); Trips != 0)
      return hasRunItsTrips(Current.Trips, 1 / Trips);
    if (Known && (*Known == LeavesByJumping || !Current.AvoidedBreak))
      return *Known == LeavesByJumping;
    AssumesMatrixTrips |= L.HasMatrixWork;
    return Current.Trips >= (L.IsBrief         ? 1
                             : L.HasMatrixWork ? Assumed.MatrixTrips
                                               : OtherTrips);
  }

  /// For a branch whose two sides both stay in its loop.
  bool jumps(unsigned Now, std::optional<bool> Known) {
    const Block &B = Flow.blocks()[Now];
    if (const std::optional<double> Odds = oddsOf(B))
      return jumpsInProportion(Now, *Odds);
    if (Known)
      return *Known;
    if (const auto Stays = Staying.find(Now); Stays != Staying.end()) {
      Visits[B.Loop].AvoidedBreak = true;
      return Stays->second == side(B, true);
    }
    if (const auto Jumps = jumpsWithActiveLanes(Flow.code()[B.End - 1]))
      return *Jumps;
    const auto WorkAhead = [&](bool Jumps) {
      const unsigned To = side(B, Jumps);
      return To == Flow.loops()[B.Loop].Header
                 ? 0
                 : Flow.blocks()[To].Ahead.MatrixInstructions;
    };
    if (WorkAhead(true) != WorkAhead(false))
      return WorkAhead(true) > WorkAhead(false);
    const bool Jumps = jumpsInProportion(Now, 0.5);
    LastGuess = {Now, side(B, !Jumps)};
    return Jumps;
  }

  bool jumpsInProportion(unsigned Now, double Odds) {
    unsigned &Parts = Credit[Now];
    Parts += std::lround(Odds * MaxIterations);
    const bool Jumps = Parts >= MaxIterations;
    Parts -= Jumps ? MaxIterations : 0;
    return Jumps;
  }

  const ControlFlow &Flow;
  const Loop &Root;
  const Assumptions &Assumed;
  StayingSides &Staying;
  unsigned TripLimit;
  ScalarValues Values;
  DenseMap<unsigned, Visit> Visits; ///< By loop.
  bool AssumesMatrixTrips = false;
  /// By block, the accumulated probability of a jump, in sixteenths. The branch
  /// jumps whenever that reaches one.
  DenseMap<unsigned, unsigned> Credit;
  /// The block of this iteration's last guess, and the side that it passed
  /// over.
  std::optional<std::pair<unsigned, unsigned>> LastGuess;
};

HotPath walk(const ControlFlow &Flow, const Loop &Root,
             const Assumptions &Assumed, StayingSides &Staying) {
  // Each break that is found starts the walk again.
  constexpr unsigned MaxBreaks = 16;
  HotPath Path{&Root};
  for (unsigned TripLimit = MaxTrips, Breaks = 0;
       TripLimit != 0 && Breaks <= MaxBreaks;) {
    const Walk::Result Ended =
        Walk(Flow, Root, Assumed, Staying, TripLimit).run(Path);
    if (Ended == Walk::Result::Done)
      return Path;
    if (Ended == Walk::Result::TooLong)
      TripLimit /= 2;
    else
      ++Breaks;
  }
  // The rules lead nowhere, so every block counts once.
  return {&Root, Flow.bodyOf(Root)};
}

/// A pasted loop lacks the instruction that sets the mode, but its waits show
/// it.
BitVector findExpertMode(const ControlFlow &Flow) {
  const verify::FinalCode &Code = Flow.code();
  const auto WaitsAsExpert = [](const verify::FinalInstruction &I) {
    return I.Waits[verify::VaVdst] < MaxVectorResults ||
           I.Waits[verify::VmVsrc] < MaxVectorSources;
  };
  if (Flow.isFragment() && Code.Target->HasExpertMode &&
      any_of(Code.Instructions, WaitsAsExpert))
    return BitVector(Code.size(), true);
  return verify::findExpertMode(Code);
}

/// The instructions that run in each mode that changes their timing.
struct Modes {
  explicit Modes(const ControlFlow &Flow)
      : Expert(findExpertMode(Flow)),
        Queueing(verify::findMatrixQueueing(Flow.code())) {}

  BitVector Expert;
  BitVector Queueing;
};

/// Fills in what follows from the instructions of \p Path.
void addSteps(const Gpu &G, const verify::FinalCode &Final,
              ArrayRef<Instruction> Code, const Modes &In, HotPath &Path) {
  const ArrayRef<unsigned> Order = Path.Instructions;
  std::vector<Instruction> Run;
  Run.reserve(Order.size());
  for (const auto [Position, Index] : enumerate(Order)) {
    Operation &Op = Run.emplace_back(Code[Index]).Op;
    const unsigned Next = Order[(Position + 1) % Order.size()];
    if (Op.has(Branch) && (Next != Index + 1 || !Final[Index].FallsThrough))
      takeBranch(G, Op);
    if (Op.Is == Kind::Matrix ? In.Queueing[Index]
                              : Op.isVectorAccess() && In.Expert[Index])
      Op.Traits |= Expert;
  }
  Path.Steps = toSteps(G, Run, /*IsLoop=*/Path.Of != nullptr);
  Path.MatrixCycles =
      static_cast<double>(matrixCycles(Path.Steps)) / Path.Iterations;
  Path.InExpertMode = !Order.empty() && In.Expert[Order.front()];
  Path.IsStaggered = Path.Of && Path.Of->Staggered;
}

} // namespace

std::optional<bool>
jumpsWithActiveLanes(const verify::FinalInstruction &Branch) {
  if (!Branch.InModel.is(OpcodeTrait::BranchesWithLanes) &&
      !Branch.InModel.is(OpcodeTrait::BranchesWithoutLanes))
    return std::nullopt;
  return Branch.InModel.is(OpcodeTrait::BranchesWithLanes);
}

HotPath pathAlong(const Gpu &G, const ControlFlow &Flow,
                  ArrayRef<Instruction> Code,
                  std::vector<unsigned> Instructions) {
  HotPath Path{nullptr, std::move(Instructions)};
  addSteps(G, Flow.code(), Code, Modes(Flow), Path);
  return Path;
}

std::vector<HotPath> findHotPaths(const Gpu &G, const ControlFlow &Flow,
                                  ArrayRef<Instruction> Code,
                                  const Assumptions &Assumed) {
  const Modes In(Flow);
  std::vector<HotPath> Paths;
  StayingSides Staying;
  // Inner loops go first, since their own walks find their breaks.
  for (const Loop &L : reverse(Flow.loops())) {
    if (L.IsBrief || L.Height > MaxHeight)
      continue;
    addSteps(G, Flow.code(), Code, In,
             Paths.emplace_back(walk(Flow, L, Assumed, Staying)));
  }
  std::ranges::reverse(Paths);
  return Paths;
}

} // namespace coexec
