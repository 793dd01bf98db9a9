//===- Guesses.cpp - Where a figure rests on a guess ----------------------===//

#include "coexec/Analyze/Guesses.h"
#include "coexec/Code/Calls.h"
#include "coexec/Code/KernelPath.h"
#include "coexec/Code/ScalarValues.h"
#include "llvm/Support/FormatVariadic.h"
#include <cmath>
#include <set>

using namespace llvm;

namespace coexec {
namespace {

/// A smaller change of the cycles is no news to a reader of modelled figures.
constexpr double Notable = 0.1;

/// A branch whose two sides have the same matrix work.
struct Guess {
  unsigned Branch = 0;
  bool ShorterSideJumps = false;
  unsigned Instructions = 0; ///< That the longer side has more.
};

/// Those of \p Path that constants do not decide there, but for inner loops'.
std::vector<Guess> findGuesses(const ControlFlow &Flow, const HotPath &Path) {
  std::set<unsigned> Undecided;
  ScalarValues Values(*Flow.code().Target);
  for (const unsigned Index : Path.Instructions) {
    const verify::FinalInstruction &I = Flow.code()[Index];
    Values.execute(I);
    if (I.isBranch() && I.FallsThrough && !Values.isTaken(I))
      Undecided.insert(Index);
  }
  const auto WorkFrom = [&](unsigned To) {
    return Path.Of && To == Path.Of->Header ? ControlFlow::Work()
                                            : Flow.blocks()[To].Ahead;
  };
  const auto Stays = [&](unsigned To) {
    return !Path.Of || Path.Of->contains(To);
  };
  std::vector<Guess> Found;
  for (const ControlFlow::Block &B : Flow.blocks()) {
    if (Flow.loopAt(B.Loop) != Path.Of || B.Successors.size() != 2 ||
        !Undecided.contains(B.End - 1) || !all_of(B.Successors, Stays))
      continue;
    const ControlFlow::Work There = WorkFrom(B.Successors.front());
    const ControlFlow::Work Here = WorkFrom(B.Successors.back());
    const auto [Least, Most] =
        std::minmax(There.Instructions, Here.Instructions);
    if (There.MatrixInstructions == Here.MatrixInstructions)
      Found.push_back({B.End - 1, There < Here, Most - Least});
  }
  return Found;
}

/// The code that is timed holds the callees' too, and so has other indices.
BranchOdds inTimedCode(const Kernel &K, const BranchOdds &Given) {
  if (Given.empty() || K.Callees.empty())
    return Given;
  const std::vector<unsigned> NewIndex = inlineCalls(K).NewIndex;
  BranchOdds Moved;
  for (const auto &[Index, Odds] : Given)
    Moved[NewIndex[Index]] = Odds;
  return Moved;
}

/// Under other assumptions; empty if that changes its matrix work.
std::optional<double> cyclesUnder(const Assumptions &Assumed,
                                  const Contestant &Function,
                                  const HotPath &Path) {
  const KernelTiming Other(Function.timing().code(), Assumed);
  const HotPath *Same = &Other.entryToExit();
  for (const TimedLoop &Loop : Other.loops())
    if (Path.Of && Loop.Of->Header == Path.Of->Header &&
        Loop.Of->Depth == Path.Of->Depth)
      Same = &Loop;
  if (Same->MatrixCycles != Path.MatrixCycles)
    return std::nullopt;
  return Other.cycles(*Same, {Function.resources().Waves});
}

bool accessesLds(const Instruction &I) {
  return I.Op.has(WritesLds) ||
         (I.Op.Is == Kind::Lds &&
          (I.is(OpcodeTrait::Loads) || I.is(OpcodeTrait::Stores)));
}

} // namespace

std::string describeGuessedOdds(const Contestant &Function,
                                const BranchOdds &Given, const HotPath &Path) {
  const KernelTiming &Timing = Function.timing();
  std::vector<Guess> Guesses = findGuesses(Timing.flow(), Path);
  if (Guesses.empty())
    return "";
  const Assumptions Assumed{inTimedCode(Function.code(), Given),
                            Function.trips().Likeliest};
  const BranchOdds Known = findKernelPath(Timing.flow(), Assumed).Found.Odds;
  erase_if(Guesses, [&](const Guess &G) { return Known.contains(G.Branch); });
  if (Guesses.empty())
    return "";

  const double Cycles = Timing.cycles(Path, {Function.resources().Waves});
  const auto Try = [&](ArrayRef<Guess> Changed, bool TakesShorterSide,
                       const std::string &Condition) -> std::string {
    Assumptions Trial = Assumed;
    for (const Guess &G : Changed)
      Trial.Odds[G.Branch] = G.ShorterSideJumps == TakesShorterSide ? 1 : 0;
    const std::optional<double> Other = cyclesUnder(Trial, Function, Path);
    if (!Other || std::abs(*Other - Cycles) < Notable * Cycles)
      return "";
    return formatv("these figures rest on guessed odds: if {0}, it would take "
                   "{1:F1} cycles; --taken states a branch's odds",
                   Condition, *Other);
  };
  const Guess &Largest =
      *std::ranges::max_element(Guesses, {}, &Guess::Instructions);
  const std::string Place = Timing.code().Lines[Largest.Branch].place();
  for (const bool Shorter : {true, false})
    if (std::string Caveat = Try(
            Largest, Shorter,
            formatv("the branch at {0} {1} jumped", Place,
                    Largest.ShorterSideJumps == Shorter ? "always" : "never"));
        !Caveat.empty())
      return Caveat;
  if (Guesses.size() == 1)
    return "";
  return Try(Guesses, /*TakesShorterSide=*/true,
             formatv("{0} branches, such as that at {1}, all took their "
                     "shorter sides",
                     Guesses.size(), Place));
}

std::vector<std::string> describeGuessedLaunch(const Contestant &Function) {
  const Kernel &K = Function.code();
  const Launch &Launched = Function.launch();
  std::vector<std::string> Caveats;
  // A launch bound below the default is the author's word on the size.
  if (Launched.GroupSize == 0 && Launched.LeastGroupSize != 0) {
    Launch Sizes = Launched;
    Sizes.MayAddLds = false;
    const auto [Fewest, Most] = std::ranges::minmax(
        possibleResidencies(K.Model, Sizes, K.VectorRegisters), {},
        &Residency::waves);
    if (Fewest.waves() != Most.waves())
      Caveats.push_back(formatv(
          "its block size is guessed, and others would put from {0} to {1} "
          "waves on a SIMD; --block-size states it",
          Fewest.waves(), Most.waves()));
  }
  // Only a kernel has a launch bound. Any other function uses its caller's LDS.
  const bool IsKernel = K.Limits.GroupSize != 0 || K.Limits.LeastGroupSize != 0;
  if (IsKernel && Launched.MayAddLds && Launched.LdsBytes == 0 &&
      any_of(K.Code, accessesLds))
    Caveats.emplace_back("its LDS is dynamic and counts as none, so fewer "
                         "waves may fit; --lds states it");
  return Caveats;
}

} // namespace coexec
