//===- Machine.cpp - Runs a program on terms ------------------------------===//

#include "coexec/Validate/Machine.h"
#include "llvm/ADT/SetVector.h"

using namespace llvm;

namespace coexec::validate {

Machine::Machine(const Program &Code, Terms &T, Signatures &Operations,
                 LoadedValues &Loaded, bool IsTarget)
    : Code(Code), T(T), Operations(Operations), Loaded(Loaded),
      IsTarget(IsTarget), Live(Code), Cells(Code.Cells.size()) {
  for (const auto [C, Kind] : enumerate(Code.Cells))
    if (Kind.EntryValue != 0)
      set(C, T.make(Form::Entry, Kind.EntryValue, {}));
  T.EntryMask = readWhole(Code.Exec);
  Tracked = Code.How.UsesWholeWave ? Ones : *T.EntryMask;
  for (const Block &B : Code.Blocks) {
    std::vector<uint32_t> &Own = Tags.emplace_back();
    for (const Instruction &I : B.Code)
      Own.push_back(I.Signature.empty() ? 0 : Operations.tagOf(I));
  }
}

void Machine::set(Cell C, Value New) {
  if ((C & LocalCell) != 0)
    Locals[C & ~LocalCell] = New;
  else if (std::exchange(Cells[C], New) == Undefined)
    Defined.push_back(C);
}

Registers Machine::save(unsigned After) const {
  const auto ValuesOf = [&](ArrayRef<Cell> Kept) {
    const auto Values =
        map_range(Kept, [&](Cell C) { return T.view(Cells[C], Bdds::True); });
    return std::vector(Values.begin(), Values.end());
  };
  const Lifetimes::Kept &Kept = Live.after(Code.Blocks[After]);
  return {ValuesOf(Kept.Scalars), ValuesOf(Kept.Vectors)};
}

void Machine::restore(unsigned After, const Registers &Saved) {
  for (const Cell C : Defined)
    Cells[C] = Undefined;
  Defined.clear();
  Guard = Ones;
  LastActive = {};
  const Lifetimes::Kept &Kept = Live.after(Code.Blocks[After]);
  for (const auto [C, V] : zip_equal(Kept.Scalars, Saved.Scalars))
    set(C, V);
  for (const auto [C, V] : zip_equal(Kept.Vectors, Saved.Vectors))
    set(C, V);
  if (IsTarget)
    return;
  // If the source holds what a load gives, it has made that load.
  Loaded.Lately.clear();
  for (const Value V : Saved.Scalars)
    noteLoaded(V, Ones);
}

void Machine::noteLoaded(Value V, Value Condition) {
  for (; T.formOf(V) == Form::Select; V = T.argumentsOf(V)[1])
    Condition = T.make(Form::And, {Condition, T.argumentsOf(V)[0]});
  Bdd &Known = Loaded.Lately[V.bits()];
  Known = T.Logic.ifThenElse(Known, Bdds::True, T.lanesOf(Condition));
}

const std::vector<unsigned> *Machine::armsOf(unsigned Branch) {
  const auto [Entry, IsNew] = Arms.try_emplace(Branch);
  const unsigned Join = Code.Blocks[Branch].PostDominator;
  if (!IsNew || Join == NoBlock)
    return Entry->second ? &*Entry->second : nullptr;
  SetVector<unsigned, std::vector<unsigned>> Found;
  Found.insert(Branch);
  for (size_t N = 0; N < Found.size(); ++N) {
    const Block &B = Code.Blocks[Found[N]];
    for (const unsigned To : B.Next) {
      if (To == NoBlock || To == Join)
        continue;
      if (Code.Blocks[To].Rank <= B.Rank)
        return nullptr;
      Found.insert(To);
    }
  }
  std::vector<unsigned> &Ordered = Entry->second.emplace(Found.takeVector());
  sort(Ordered, [&](unsigned A, unsigned B) {
    return Code.Blocks[A].Rank < Code.Blocks[B].Rank;
  });
  return &Ordered;
}

Value Machine::conditionOf(const Block &B) {
  if (B.Condition.Size == 0)
    return Ones;
  return T.make(Form::Any, readWhole(B.Condition));
}

bool Machine::runBlock(unsigned Number, Value Condition) {
  const Block &B = Code.Blocks[Number];
  Current = Number;
  Guard = Condition;
  Executed += B.Code.size() + 1;
  Locals.assign(B.LocalCells, Undefined);
  return all_of(zip_equal(B.Code, Tags[Number]), [&](const auto &Pair) {
    return execute(std::get<0>(Pair), std::get<1>(Pair));
  });
}

bool Machine::runArms(unsigned Branch, ArrayRef<unsigned> Blocks) {
  DenseMap<unsigned, Value> Guards;
  for (const unsigned Number : Blocks) {
    if (Number != Branch && !runBlock(Number, Guards.lookup_or(Number, Zeros)))
      return false;
    const Block &B = Code.Blocks[Number];
    const Value Holds = conditionOf(B);
    for (const auto [To, Edge] :
         zip_equal(B.Next, std::array{Holds, T.invert(Holds)})) {
      if (To == NoBlock || To == Code.Blocks[Branch].PostDominator)
        continue;
      const Value Reached = T.make(Form::And, {Guard, Edge});
      Guards[To] = T.make(Form::Or, {Guards.lookup_or(To, Zeros), Reached});
    }
  }
  return true;
}

std::optional<Decision> Machine::runFrom(unsigned Start, Listener Listen) {
  OnEvent = Listen;
  // A path that has more blocks than the function is an endless loop.
  for (size_t Steps = 0; Steps <= Code.Blocks.size(); ++Steps) {
    if (!runBlock(Start, Ones))
      return std::nullopt;
    const Block &B = Code.Blocks[Start];
    if (B.Next[0] == NoBlock)
      return Decision();
    if (B.Condition.Size == 0) {
      Start = B.Next[0];
      continue;
    }
    const std::vector<unsigned> *Blocks = armsOf(Start);
    if (!Blocks)
      return Decision{Start, conditionOf(B)};
    if (!runArms(Start, *Blocks))
      return std::nullopt;
    Start = B.PostDominator;
  }
  Failure = "it has a loop that never ends";
  return std::nullopt;
}

} // namespace coexec::validate
