//===- Ledger.cpp - The kernels and shapes of all processes ---------------===//

#include "Ledger.h"
#include "coexec/Support/Digest.h"
#include "coexec/Support/KernelName.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/Path.h"

using namespace llvm;
using namespace coexec::record;

namespace coexec::tune {
namespace {

constexpr std::pair<FixedCounter, const char *> FixedReasons[] = {
    {GraphLaunches, "a graph was launched; its kernels are counted only where "
                    "they were captured"},
    {MultiDeviceLaunches, "one call launched on several devices"},
    {LaunchesByPointer, "it was launched by hipLaunchByPtr"},
    {UnknownLaunches, "the recorder did not see where the kernel came from"},
    {UncountedLaunches, "the program has more shapes than can be counted"},
    {OtherRuntimes,
     "the program looked up a function in a second copy of HIP"}};

void addOmission(std::vector<Omission> &All, StringRef Reason, uint64_t Count) {
  if (Count == 0)
    return;
  const auto Same =
      find_if(All, [&](const Omission &O) { return O.Reason == Reason; });
  if (Same == All.end())
    All.push_back({Reason.str(), Count});
  else
    Same->Count += Count;
}

uint64_t productOf(ArrayRef<uint64_t> Extents) {
  return SaturatingMultiply(Extents[0] * Extents[1], Extents[2]);
}

RecordedLaunch launchOf(const ShapeRequest &Asked) {
  RecordedLaunch L;
  L.Items.assign(Asked.Size.Items.begin(), Asked.Size.Items.end());
  L.Block.assign(Asked.Size.Block.begin(), Asked.Size.Block.end());
  L.DynamicLds = Asked.Size.DynamicLds;
  L.IsCooperative = Asked.Size.IsCooperative != 0;
  L.Arguments = toHex(Asked.Arguments, /*LowerCase=*/true);
  return L;
}

/// A code object's metadata is not checked, and each launch allocates this.
bool hasSaneArguments(const KernelMetadata &K) {
  constexpr uint64_t MostBytes = 1 << 20;
  return all_of(K.Parameters, [](const KernelParameter &P) {
    return P.Offset <= MostBytes && P.Bytes <= MostBytes;
  });
}

} // namespace

uint64_t Ledger::takeCounter() {
  return NextCounter < MaxCounters ? NextCounter++ : UncountedLaunches;
}

uint64_t Ledger::counterFor(const Twine &Reason) {
  const auto [Entry, IsNew] = Reasons.try_emplace(Reason.str());
  return IsNew ? Entry->second = takeCounter() : Entry->second;
}

void Ledger::answerImage(Connection &Program) {
  ImageRequest About;
  std::string Bytes;
  if (!Program.receive(About, Bytes))
    return;
  const std::string Key =
      (Bytes.empty() ? About.Origin : digestOf(Bytes)) + About.Target;
  std::unique_lock Held(Lock);
  if (!ImageNumbers.contains(Key)) {
    Held.unlock();
    Image New = {About.Target, About.Origin, nullptr, About.Failure};
    if (New.Failure.empty())
      New.Failure =
          toString(ProgramCode::choose(Bytes, About.Target).moveInto(New.Code));
    Held.lock();
    if (ImageNumbers.try_emplace(Key, Images.size()).second)
      Images.push_back(std::move(New));
  }
  Program.send(ImageNumbers[Key]);
}

KernelPlan Ledger::plan(Image &In, const std::string &Symbol, bool IsMatrix) {
  const auto OnlyCount = [](uint64_t Counter) {
    return KernelPlan{false, Counter, {}, {}};
  };
  const KernelMetadata *Metadata =
      In.Code ? In.Code->findKernel(Symbol) : nullptr;
  if (!Metadata || !hasSaneArguments(*Metadata))
    return OnlyCount(counterFor(
        "the code " +
        (In.Origin.empty()
             ? "that was loaded from memory"
             : "in '" + sys::path::filename(In.Origin).str() + "'") +
        " cannot be read: " +
        (In.Code ? "its metadata does not describe the kernel" : In.Failure)));
  if (!IsMatrix)
    return OnlyCount(PlainLaunches);
  if (!Options.KernelNames.empty() &&
      all_of(Options.KernelNames,
             [&](StringRef Name) { return findKernels(Symbol, Name).empty(); }))
    return OnlyCount(UnwantedLaunches);

  KernelPlan Plan = {true, Kernels.size(), {}, {}};
  Kernel &K = Kernels.emplace_back();
  K.In = &In;
  K.Record.Symbol = Symbol;
  K.Record.Target = In.Target;
  K.Record.Origin = In.Origin;
  K.Record.Code = digestOf(In.Code->codeOf(Symbol));
  for (const KernelParameter &P : Metadata->Parameters) {
    K.Record.Parameters.push_back({P.Offset, P.Bytes, P.IsPointer});
    Plan.Parameters.push_back({P.Offset, P.Bytes, P.IsPointer});
  }
  for (const ProgramCode::Variable &V : In.Code->Variables)
    if (V.IsVisible)
      Plan.Variables.push_back(V.Symbol);
  return Plan;
}

void Ledger::answerKernel(Connection &Program) {
  uint64_t Number = 0;
  std::string Symbol;
  if (!Program.receive(Number, Symbol))
    return;
  std::unique_lock Held(Lock);
  if (Number >= Images.size())
    return;
  Image &In = Images[Number];
  const std::pair Key(&In, Symbol);
  if (!Plans.contains(Key)) {
    Held.unlock();
    const bool IsMatrix = In.Code && In.Code->reachesMatrixWork(Symbol);
    Held.lock();
    if (!Plans.contains(Key))
      Plans[Key] = plan(In, Symbol, IsMatrix);
  }
  const KernelPlan Answer = Plans[Key];
  Held.unlock();
  Program.send(Answer);
}

double Ledger::weightOf(const Shape &S, uint64_t Extra) const {
  return static_cast<double>(Counters[S.Counter] + Extra) *
         static_cast<double>(productOf(S.Launch.Items));
}

/// One without memory is lighter than any with.
Ledger::Shape *Ledger::lightestIfFull(Kernel &K) const {
  const auto Rank = [&](const Shape *S) {
    return std::pair(S->Data != nullptr, weightOf(*S));
  };
  Shape *Lightest = nullptr;
  unsigned Kept = 0;
  for (Shape &S : make_second_range(K.Shapes))
    if (S.IsKept && (Kept++ == 0 || Rank(&S) < Rank(Lightest)))
      Lightest = &S;
  return Kept < Options.Shapes ? nullptr : Lightest;
}

/// Returns the data of the shape that makes room, which the index on disk still
/// names.
std::unique_ptr<HeldData> Ledger::keep(Kernel &K, Shape &S) {
  Shape *Lightest = S.IsKept ? nullptr : lightestIfFull(K);
  if (Lightest && !S.Data &&
      (Lightest->Data || weightOf(S, 1) <= weightOf(*Lightest)))
    return nullptr;
  S.IsKept = true;
  if (!Lightest)
    return nullptr;
  Lightest->IsKept = false;
  return std::move(Lightest->Data);
}

ShapePlan::Choice Ledger::choose(Kernel &K, Shape &S,
                                 const ShapeRequest &Asked) {
  if (S.HasFailed || S.Counter == UncountedLaunches || Asked.Size.Items[0] == 0)
    return ShapePlan::Never;
  // One that is displaced may come back.
  if (S.Data || S.IsBeingRead)
    return ShapePlan::MaybeLater;
  // Each try may cost the program seconds.
  S.HasFailed = K.Failures >= 2 * Options.Shapes;
  S.Obstacle =
      S.HasFailed ? "too many of its other shapes had failed" : Asked.Obstacle;
  if (!S.Obstacle.empty()) {
    keep(K, S);
    return S.HasFailed ? ShapePlan::Never : ShapePlan::MaybeLater;
  }
  const Shape *Lightest = S.IsKept ? nullptr : lightestIfFull(K);
  if (Lightest && Lightest->Data && weightOf(S, 1) <= 2 * weightOf(*Lightest))
    return ShapePlan::MaybeLater;
  S.IsBeingRead = true;
  return ShapePlan::Now;
}

void Ledger::answerShape(Connection &Program) {
  ShapeRequest Asked;
  if (!Program.receive(Asked))
    return;
  std::unique_lock Held(Lock);
  if (Asked.Kernel >= Kernels.size())
    return;
  Kernel &K = Kernels[Asked.Kernel];
  if (any_of(K.Record.Parameters, [&](const RecordedParameter &P) {
        return P.Offset + P.Bytes > Asked.Arguments.size();
      }))
    return;
  RecordedLaunch Launch = launchOf(Asked);
  const auto [Entry, IsNew] = K.Shapes.try_emplace({Asked.Size, Asked.Scalars});
  Shape &S = Entry->second;
  if (IsNew) {
    S.Launch = Launch;
    S.Counter = takeCounter();
  }
  const ShapePlan Answer = {S.Counter, choose(K, S, Asked)};
  Held.unlock();
  Program.send(Answer);
  if (Answer.WantsMemory != ShapePlan::Now)
    return;

  auto Data = std::make_unique<HeldData>(Writer);
  const std::string Failure =
      toString(storeReachedMemory(Program, *K.In->Code, K.Record.Parameters,
                                  Writer.maxBytes(), *Data, Launch));
  bool HasLaunched = false;
  Program.receive(HasLaunched);
  const bool IsWhole = HasLaunched && Failure.empty();
  if (!IsWhole)
    Data->release();

  Held.lock();
  S.IsBeingRead = false;
  // HIP would refuse the launch again, as it does a block that is too large.
  S.HasFailed = !IsWhole;
  K.Failures += !Failure.empty();
  S.Obstacle = Failure;
  if (!HasLaunched)
    return;
  if (IsWhole) {
    S.Launch = std::move(Launch);
    S.Data = std::move(Data);
    // Replay can do without it, so it may be lost to a limit.
    if (K.In->Digest.empty())
      consumeError(Writer.add(K.In->Code->Bytes).moveInto(K.In->Digest));
  }
  const std::unique_ptr<HeldData> Displaced = keep(K, S);
  Held.unlock();
  // The last save reports a failure.
  if (!errorToBool(save()) && Displaced)
    Displaced->release();
  Program.send(true);
}

RecordedKernel Ledger::describe(const Kernel &K) const {
  RecordedKernel R = K.Record;
  R.CodeObject = K.In->Digest;
  R.LeastLds = R.LeastBlock = UINT32_MAX;
  for (const Shape &S : make_second_range(K.Shapes)) {
    const uint64_t Count =
        S.Counter == UncountedLaunches ? 0 : Counters[S.Counter].load();
    if (Count == 0)
      continue;
    R.Count += Count;
    R.LeastLds = std::min(R.LeastLds, S.Launch.DynamicLds);
    R.MostLds = std::max(R.MostLds, S.Launch.DynamicLds);
    R.LeastBlock = std::min(R.LeastBlock, productOf(S.Launch.Block));
    R.MostBlock = std::max(R.MostBlock, productOf(S.Launch.Block));
    const StringRef Reason =
        !S.Obstacle.empty() ? StringRef(S.Obstacle)
        : S.IsKept          ? "its memory was still being read"
                            : "its shape is not among those kept; see --shapes";
    if (!S.Data)
      addOmission(R.Omissions, Reason, Count);
    if (!S.IsKept)
      continue;
    RecordedLaunch &L = R.Launches.emplace_back(S.Launch);
    L.Count = Count;
    if (!S.Data) {
      L.Memory = "";
      L.MemoryBytes = 0;
      L.Caveats = {Reason.str()};
    }
  }
  sort(R.Launches, [](const RecordedLaunch &A, const RecordedLaunch &B) {
    return std::tie(B.Count, B.Items, B.Block, B.DynamicLds, B.Arguments) <
           std::tie(A.Count, A.Items, A.Block, A.DynamicLds, A.Arguments);
  });
  return R;
}

RecordingIndex Ledger::index(bool IsComplete) {
  const std::lock_guard Held(Lock);
  RecordingIndex Index = {{}, IsComplete, {}, {}};
  // JSON holds only UTF-8.
  for (const std::string &Word : Options.Command)
    Index.Command.push_back(printableLines(Word));
  for (const Kernel &K : Kernels)
    if (RecordedKernel R = describe(K); R.Count != 0)
      Index.Kernels.push_back(std::move(R));
  for (const auto &[Which, Reason] : FixedReasons)
    addOmission(Index.Omissions, Reason, Counters[Which]);
  for (const auto &[Reason, Which] : Reasons)
    if (Which != UncountedLaunches)
      addOmission(Index.Omissions, Reason, Counters[Which]);
  return Index;
}

Error Ledger::save(bool IsComplete) {
  const std::lock_guard Held(SaveLock);
  const RecordingIndex Index = index(IsComplete);
  std::string Digest = digestOf(Index.serialize());
  if (Digest == Saved)
    return Error::success();
  if (Error E = Writer.commit(Index))
    return E;
  Saved = std::move(Digest);
  return Error::success();
}

} // namespace coexec::tune
