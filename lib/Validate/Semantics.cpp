//===- Semantics.cpp - What each instruction does to the cells ------------===//

#include "coexec/Validate/Machine.h"
#include "llvm/ADT/Sequence.h"

using namespace llvm;

namespace coexec::validate {

using verify::Function;

void Machine::read(const Operand &O, Values &Into) {
  if (O.Is == Operand::Undefined) {
    Into.append(O.Size, Undefined);
    return;
  }
  const Value Mask = maskFor(O);
  for (const uint32_t C : Code.cellsOf(O)) {
    const Value V = O.Is == Operand::Constant ? T.constant(C) : at(C);
    Into.push_back(T.formOf(V) == Form::Select ? T.view(V, T.lanesOf(Mask))
                                               : V);
  }
}

/// \p O has one cell or two.
Value Machine::readWhole(const Operand &O) {
  Values Parts;
  read(O, Parts);
  return whole(Parts);
}

Value Machine::whole(ArrayRef<Value> Parts) {
  return Parts.size() == 1 ? Parts.front() : T.make(Form::Join, Parts);
}

void Machine::write(const Operand &O, ArrayRef<Value> New) {
  if (O.Is == Operand::Undefined)
    return; // It is the null register.
  const Value Mask = maskFor(O);
  const Value Care = O.Is == Operand::Vector ? Tracked : Ones;
  for (const auto [C, V] : zip_equal(Code.cellsOf(O), New))
    set(C, Mask == Care ? V : T.overwrite(at(C), V, Mask, Care));
}

void Machine::writeWhole(const Operand &O, Value New) {
  if (O.Size == 1)
    write(O, New);
  else
    write(O, {T.make(Form::Slice, 0, New), T.make(Form::Slice, 1, New)});
}

Value Machine::activeLanes() {
  const ArrayRef<Cell> Exec = Code.cellsOf(Code.Exec);
  std::array Now{at(Exec.front()), at(Exec.back()), Guard, LastActive.back()};
  if (Now != LastActive) {
    Now.back() = T.make(Form::And, {Guard, readWhole(Code.Exec)});
    LastActive = Now;
  }
  return LastActive.back();
}

void Machine::copy(const Instruction &I) {
  Values In;
  read(I.Inputs.front(), In);
  const Operand &To = I.Results.front();
  if (In.size() != To.Size) { // From dwords to halves.
    Values Halves;
    for (const Value V : In)
      Halves.append({T.make(Form::Slice, 0, V), T.make(Form::Slice, 1, V)});
    In = std::move(Halves);
  }
  // Spilled scalars need every lane, and not just those that we track.
  for (Value &V : In)
    if (T.formOf(V) == Form::Lanes && Active != Guard)
      V = T.symbol();
  write(To, In);
}

void Machine::computeMask(const Instruction &I) {
  const Value A = readWhole(I.Inputs[0]);
  Value B = readWhole(I.Inputs[1]);
  if (I.Results.size() == 3) // It saves EXEC.
    writeWhole(I.Results[2], B);
  if (I.Computes == Function::AndNot || I.Computes == Function::OrNot)
    B = T.invert(B);
  const Form Is = I.Computes == Function::Xor ? Form::Xor
                  : I.Computes == Function::Or || I.Computes == Function::OrNot
                      ? Form::Or
                      : Form::And;
  const Value Result = T.make(Is, {A, B});
  writeWhole(I.Results[0], Result);
  write(I.Results[1], T.make(Form::Any, Result));
}

void Machine::computeSum(const Instruction &I) {
  const auto Shift = [&](Value V) {
    return T.make(Form::Shifted, I.Immediate, V);
  };
  Value Result = readWhole(I.Inputs[0]);
  if (I.Computes == Function::Shift || I.Computes == Function::ShiftThenAdd)
    Result = Shift(Result);
  if (I.Computes != Function::Shift)
    Result = T.make(Form::Sum, {Result, readWhole(I.Inputs[1])});
  writeWhole(I.Results[0],
             I.Computes == Function::AddThenShift ? Shift(Result) : Result);
}

void Machine::spillToLane(const Instruction &I) {
  constexpr unsigned MostLanes = 64;
  const ArrayRef<Cell> Into = Code.cellsOf(I.Results[0]);
  const Value Old = at(Into.front());
  SmallVector<Value, MostLanes> Lanes(MostLanes, Undefined);
  if (T.formOf(Old) == Form::Lanes && Old == at(Into.back()))
    llvm::copy(T.argumentsOf(Old), Lanes.begin());
  Value &Lane = Lanes[I.Immediate];
  Lane = T.overwrite(Lane, readWhole(I.Inputs[0]), Guard);
  const Value New = T.make(Form::Lanes, Lanes);
  for (const Cell C : Into)
    set(C, New);
}

void Machine::reloadFromLane(const Instruction &I) {
  Values From;
  read(I.Inputs[0], From);
  const bool IsIntact = T.formOf(From[0]) == Form::Lanes && all_equal(From);
  write(I.Results[0],
        IsIntact ? T.view(T.argumentsOf(From[0])[I.Immediate], T.lanesOf(Guard))
                 : T.symbol());
}

/// The allocator may repeat such a load, or a part of it, instead of spilling.
/// The second result remembers it for a target that is a trip behind.
bool Machine::loadInvariant(const Instruction &I, uint32_t Tag) {
  Values Address;
  read(I.Inputs[0], Address);
  const bool IsAlwaysReadable =
      I.IsDereferenceable && all_of(Address, [&](Value Part) {
        return T.formOf(Part) == Form::Entry;
      });
  Address.emplace_back();
  Values Dwords;
  for (const unsigned N : seq(I.Results[0].Size)) {
    Address.back() = T.constant(I.Immediate + 4 * N);
    Dwords.push_back(T.make(Form::Operation, Tag, Address));
    const uint32_t Dword = Dwords.back().bits();
    if (!IsTarget) {
      noteLoaded(Dwords.back(), Guard);
      if (IsAlwaysReadable)
        Loaded.Anywhere.insert(Dword);
    } else if (!Loaded.Anywhere.contains(Dword) &&
               !T.Logic.implies(T.lanesOf(Guard),
                                Loaded.Lately.lookup(Dword))) {
      Failure = (I.Name + " in bb." + Twine(Current) +
                 " reads what the source does not")
                    .str();
      return false;
    }
  }
  for (const Operand &O : I.Results)
    write(O, Dwords);
  return true;
}

/// After its scheduler, LLVM replaces "select(mask, 1, 0) != 1" with logic.
bool Machine::convertMask(const Instruction &I) {
  const Value Input = readWhole(I.Inputs[0]);
  if (I.Computes == Function::WidenMask)
    writeWhole(I.Results[0], T.make(Form::Widened, Input));
  else if (T.formOf(Input) == Form::Widened)
    writeWhole(I.Results[0],
               T.make(Form::And, {readWhole(Code.Exec),
                                  T.invert(T.argumentsOf(Input)[0])}));
  else
    return false;
  return true;
}

bool Machine::executeOther(const Instruction &I, uint32_t Tag) {
  Values Arguments;
  for (const Operand &O : I.Inputs)
    read(O, Arguments);
  size_t Count = 0;
  for (const Operand &O : I.Results)
    Count += O.Size;
  Values Results;
  if (I.Does && (I.Does->NeedsLanes ? Active : Guard) == Zeros) {
    Results.assign(Count, Undefined); // It never happens.
  } else if (I.Does) {
    Event Now{&I, Tag, Current, Guard, I.ObeysExec ? Active : Guard};
    Now.Arguments.assign(Arguments);
    Now.Results.resize(Count);
    if (!OnEvent(Now))
      return false;
    Results.assign(Now.Results);
  } else {
    if (I.MixesLanes)
      Arguments.push_back(Active);
    // It writes every lane, so only a branch can keep it from running.
    if (I.IsProduct)
      Arguments.push_back(Guard);
    const Value Made = T.make(Form::Operation, Tag, Arguments);
    for (const unsigned Part : seq(Count))
      Results.emplace_back(Made.term(), Part);
  }
  ArrayRef<Value> Rest = Results;
  for (const Operand &O : I.Results) {
    const ArrayRef<Value> Own = Rest.take_front(O.Size);
    if (I.Compares && O.Size == Code.Exec.Size)
      writeWhole(O, T.make(Form::And, {Active, whole(Own)}));
    else
      write(O, Own);
    Rest = Rest.drop_front(O.Size);
  }
  return true;
}

bool Machine::execute(const Instruction &I, uint32_t Tag) {
  const auto CareFor = [&](Value Mask) {
    T.TargetLanes = IsTarget ? std::optional(T.lanesOf(Mask)) : std::nullopt;
  };
  CareFor(Guard);
  Active = I.ObeysExec ? activeLanes() : Guard;
  if (IsTarget && I.ObeysExec)
    CareFor(Active);
  // It runs even if no lane is active, and a wait counts it in another queue.
  if (I.IsScalarised &&
      (readWhole(Code.Exec) != T.EntryMask || Code.CountsAccesses)) {
    Failure = (I.Name + " in bb." + Twine(Current) +
               " cannot stand for a vector load")
                  .str();
    return false;
  }
  switch (I.Computes) {
  case Function::Copy:
    copy(I);
    return true;
  case Function::Undefine:
    for (const Operand &O : I.Results)
      write(O, Values(O.Size, Undefined));
    return true;
  case Function::And:
  case Function::Or:
  case Function::Xor:
  case Function::AndNot:
  case Function::OrNot:
    computeMask(I);
    return true;
  case Function::Add:
  case Function::Shift:
  case Function::ShiftThenAdd:
  case Function::AddThenShift:
    computeSum(I);
    return true;
  case Function::SpillToLane:
    spillToLane(I);
    return true;
  case Function::ReloadFromLane:
    reloadFromLane(I);
    return true;
  case Function::LoadInvariant:
    return loadInvariant(I, Tag);
  case Function::WidenMask:
  case Function::IsNotOne:
    return convertMask(I) || executeOther(I, Tag);
  default:
    return executeOther(I, Tag);
  }
}

} // namespace coexec::validate
