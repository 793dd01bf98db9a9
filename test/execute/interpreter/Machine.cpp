//===- Machine.cpp - The state of a workgroup and its waves ---------------===//

#include "Machine.h"
#include "llvm/ADT/APFloat.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/FormatVariadic.h"
#include <bit>

using namespace llvm;

namespace coexec::execute {
namespace {

uint64_t lowBits(unsigned Count) { return maskTrailingOnes<uint64_t>(Count); }

uint64_t realAs(Type As, uint64_t Bits) {
  const auto Number = std::bit_cast<double>(Bits);
  if (bitsOf(As) == 64)
    return Bits;
  if (As != 'h' && As != 'b')
    return std::bit_cast<uint32_t>(static_cast<float>(Number));
  APFloat Narrow(Number);
  bool Inexact = false;
  Narrow.convert(As == 'h' ? APFloat::IEEEhalf() : APFloat::BFloat(),
                 APFloat::rmNearestTiesToEven, &Inexact);
  return Narrow.bitcastToAPInt().getZExtValue();
}

uint64_t applyModifiers(const Operand &Source, Type As, uint64_t Value) {
  if (Source.Width) {
    Value = Value >> Source.Shift & lowBits(Source.Width);
    if (Source.SignExtended)
      Value = SignExtend64(Value, Source.Width);
  }
  const uint64_t Sign = uint64_t{1} << (bitsOf(As) - 1);
  Value &= Source.Absolute ? Sign - 1 : 2 * Sign - 1;
  return Source.Negated ? Value ^ Sign : Value;
}

} // namespace

Region *Workgroup::find(uint64_t Address, unsigned Bytes) {
  for (Region *R : Regions)
    if (R->holds(Address, Bytes))
      return R;
  return nullptr;
}

// Each register starts with a value of its own, so that two builds disagree if
// a result depends on one that was never written.
Wave::Wave(Workgroup &Group, unsigned Number, unsigned ScratchBytes)
    : Group(Group), Number(Number), Vectors(Group.Gpu.Vgprs + Group.Gpu.Agprs),
      Scratch(PrivateBase, uint64_t{ScratchBytes} * size()) {
  for (auto [Index, Register] : enumerate(Sgpr))
    Register = mix(Index, 1);
  for (auto [Index, Register] : enumerate(Vectors))
    Register.Lane.fill(mix(Index, 2));
}

void Wave::trap(const Twine &Reason) {
  if (Group.Trap.empty())
    Group.Trap = ("'" + Current + "' " + Reason).str();
}

void Wave::checkLanded(Ticket Pending, Ticket Load) {
  const bool LandsLater =
      Load.Owner && Load.In == Pending.In && Load.In != Scalars;
  if (Pending.isOpen() && !LandsLater && Group.Unlanded.empty())
    Group.Unlanded =
        ("'" + Current + "' uses a register whose load has not landed").str();
}

Wave::VectorRegister &Wave::use(const Operand &O, unsigned Word, Type As,
                                Ticket Load) {
  const bool IsAgpr = O.Kind == Operand::Agpr;
  const unsigned Index =
      O.Index + Word + 256 * (Banks >> 2 * O.BankField & 0b11);
  if (Index >= (IsAgpr ? Group.Gpu.Agprs : Group.Gpu.Vgprs)) {
    trap("uses a register that the kernel does not have");
    return Vectors.front();
  }
  VectorRegister &Register = Vectors[Index + (IsAgpr ? Group.Gpu.Vgprs : 0)];
  const unsigned End = O.Shift + (O.Width ? O.Width : bitsOf(As));
  for (unsigned Half = O.Shift / 16; Half < 2 && 16 * Half < End; ++Half) {
    checkLanded(Register.Halves[Half], Load);
    if (Load.Owner)
      Register.Halves[Half] = Load;
  }
  return Register;
}

uint64_t Wave::readScalar(const Operand &Source, Type As) {
  uint64_t Value = Source.Bits;
  if (Source.Kind == Operand::Real)
    Value = realAs(As, Value);
  else if (Source.Kind == Operand::Scc)
    Value = Scc;
  else if (Source.Kind == Operand::Integer && As == 'd' && Value > 64 &&
           isUInt<32>(Value))
    Value <<= 32; // A literal is the high word of a double.
  if (Source.Kind == Operand::Sgpr) {
    for (unsigned Word = 0; Word < Source.Words && 32 * Word < bitsOf(As);
         ++Word) {
      checkLanded(SgprLoads[Source.Index + Word], {});
      Value |= uint64_t{Sgpr[Source.Index + Word]} << 32 * Word;
    }
  }
  return applyModifiers(Source, As, Value);
}

Lanes Wave::read(const Operand &Source, Type As) {
  Lanes Values;
  if (As == 'm') {
    const uint64_t Mask = readScalar(Source, 'l');
    for (unsigned Lane = 0; Lane < 64; ++Lane)
      Values[Lane] = Mask >> Lane & 1;
    return Values;
  }
  if (!Source.isVector()) {
    Values.fill(readScalar(Source, As));
    return Values;
  }
  copy(use(Source, 0, As, {}).Lane, Values.begin());
  if (bitsOf(As) == 64)
    for (auto [Value, High] : zip(Values, use(Source, 1, As, {}).Lane))
      Value |= uint64_t{High} << 32;
  if (Source.Width || Source.Negated || Source.Absolute || bitsOf(As) == 16)
    for (uint64_t &Value : Values)
      Value = applyModifiers(Source, As, Value);
  return Values;
}

void Wave::writeScalar(const Operand &Result, uint64_t Value, Ticket Load) {
  if (Result.Kind != Operand::Sgpr)
    return;
  for (unsigned Word = 0; Word < Result.Words; ++Word) {
    checkLanded(std::exchange(SgprLoads[Result.Index + Word], Load), Load);
    Sgpr[Result.Index + Word] = Value >> 32 * Word;
  }
}

void Wave::write(const Operand &Result, Type As, const Lanes &Values,
                 uint64_t Mask, Ticket Load) {
  if (As == 'm') {
    uint64_t Bits = 0;
    for (unsigned Lane = 0; Lane < size(); ++Lane)
      Bits |= (Values[Lane] & 1) << Lane;
    return writeScalar(Result, Bits & Mask);
  }
  const uint32_t Part = lowBits(Result.Width ? Result.Width : 32)
                        << Result.Shift;
  const uint32_t Kept = Result.ClearsRest ? 0 : ~Part;
  for (unsigned Word = 0; 32 * Word < bitsOf(As); ++Word) {
    auto &Old = use(Result, Word, As, Load).Lane;
    for (unsigned Lane = 0, End = size(); Lane < End; ++Lane)
      if (Mask >> Lane & 1)
        Old[Lane] = (Old[Lane] & Kept) |
                    (Values[Lane] >> 32 * Word << Result.Shift & Part);
  }
}

void Wave::wait(Queue In, unsigned Left) {
  if (Left < Issued[In] && (In != Scalars || Left == 0))
    Finished[In] = std::max(Finished[In], Issued[In] - Left);
}

Region *Wave::locate(unsigned Lane, uint64_t &Address, unsigned Bytes) {
  // On gfx1250, a flat address of scratch has the lane from this bit on.
  constexpr unsigned LaneField = 52;
  const uint64_t Offset = (Address & lowBits(LaneField)) - PrivateBase;
  if (const uint64_t Each = Scratch.Size / size();
      Offset < Each && Offset + Bytes <= Each) {
    Address = PrivateBase + Lane * Each + Offset;
    return &Scratch;
  }
  Region *Found = Group.find(Address, Bytes);
  if (!Found)
    trap("is out of bounds at 0x" + utohexstr(Address));
  return Found;
}

void Wave::checkRace(uint64_t Address, Ticket Earlier, Ticket Access) {
  const Wave *Owner = Earlier.Owner;
  if (!Owner || (Owner == this && Earlier.In == Access.In))
    return;
  if (Owner->State == AtBarrier
          ? Earlier.Number > Owner->FinishedAtSignal[Earlier.In]
          : Earlier.isOpen())
    Group.Races.insert((Address - SharedBase) / 4 * 4);
}

uint32_t Wave::load(unsigned Lane, uint64_t Address, unsigned Bytes,
                    Ticket Access) {
  Region *From = locate(Lane, Address, Bytes);
  if (!From)
    return 0;
  if (From == &Group.Shared) {
    Workgroup::LdsWord &Word = Group.LdsWords[(Address - SharedBase) / 4];
    checkRace(Address, Word.Writer, Access);
    Word.Reader = Access;
  }
  if (From != &Scratch && !From->IsConstant && From->noteRead(Address)) {
    Group.ReadAddresses += mix(Address / 4, 0);
    if (Group.ListsAccesses)
      errs() << formatv("read {0:x} ; {1}\n", Address, Current);
  }
  return From->load(Address, Bytes);
}

void Wave::store(unsigned Lane, uint64_t Address, unsigned Bytes,
                 uint32_t Value, Ticket Access) {
  Region *To = locate(Lane, Address, Bytes);
  if (!To)
    return;
  if (To->IsConstant)
    return trap("writes to constant memory");
  std::memcpy(To->at(Address, Bytes), &Value, Bytes);
  if (To == &Scratch)
    return;
  if (To == &Group.Shared) {
    Workgroup::LdsWord &Word = Group.LdsWords[(Address - SharedBase) / 4];
    checkRace(Address, Word.Reader, Access);
    checkRace(Address, std::exchange(Word.Writer, Access), Access);
  }
  Value &= To->IsCompared ? lowBits(8 * Bytes) : 0;
  Group.StoredAddresses += mix(Address, Bytes);
  Group.StoredValues += mix(Address, Value);
  if (Group.ListsAccesses)
    errs() << formatv("store {0:x} {1:x8} wave {2} ; {3}\n", Address, Value,
                      Number, Current);
}

} // namespace coexec::execute
