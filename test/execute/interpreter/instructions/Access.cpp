//===- Access.cpp - Loads, stores, atomics and copies ---------------------===//

#include "Machine.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/ADT/StringSwitch.h"

using namespace llvm;

namespace coexec::execute {
namespace {

/// Each lane's flat address, and how many bytes its buffer has from there on.
/// Past those, a load gives 0 and a store is dropped.
struct Places {
  Places() { Room.fill(UINT64_MAX); }
  Lanes Address = {}, Room;
};
using Locator = std::function<Places(Wave &)>;

/// What the end of a mnemonic says of the data.
struct Format {
  unsigned words() const { return divideCeil(Bytes, 4); }
  unsigned bytesEach() const { return std::min(Bytes, 4U); }
  Operand word(const Operand &Data, unsigned Word) const {
    return IsHalf && !Data.Width ? Data.half(IsHigh) : Data.word(Word);
  }
  unsigned Bytes = 0;
  bool IsSigned = false, IsHalf = false, IsHigh = false, IsTransposed = false;
};

Format formatOf(StringRef Name) {
  Format F;
  for (const StringRef Part : split(Name, '_')) {
    F.IsHalf |= Part == "d16";
    F.IsHigh |= Part == "hi";
    F.IsTransposed |= is_contained({"tr", "tr4", "tr8", "tr16"}, Part);
    F.IsSigned |= is_contained({"i8", "i16", "sbyte", "sshort"}, Part);
    if (F.Bytes == 0)
      F.Bytes =
          StringSwitch<unsigned>(Part)
              .Cases({"b8", "u8", "i8", "byte", "ubyte", "sbyte"}, 1)
              .Cases({"b16", "u16", "i16", "short", "ushort", "sshort"}, 2)
              .Cases({"b32", "dword"}, 4)
              .Cases({"b64", "dwordx2"}, 8)
              .Cases({"b96", "dwordx3"}, 12)
              .Cases({"b128", "dwordx4"}, 16)
              .Cases({"b256", "dwordx8"}, 32)
              .Cases({"b512", "dwordx16"}, 64)
              .Default(0);
  }
  return F;
}

/// LDS and scratch have addresses of 32 bits.
Locator within(uint64_t Base, const Operand &Vector, const Operand &Scalar,
               int64_t Offset, unsigned Scale = 1) {
  return [=](Wave &W) {
    Places At;
    const uint64_t Common = W.readScalar(Scalar, 'i') + Offset;
    for (auto [Address, Own] : zip(At.Address, W.read(Vector, 'i')))
      Address = Base + Lo_32(Own * Scale + Common);
    return At;
  };
}

Locator global(const Operand &Vector, const Operand &Scalar, int64_t Offset,
               unsigned Scale, const Target &Gpu) {
  const bool IsWide = Vector.Words == 2;
  const bool IsSigned = !IsWide && Gpu.Is == Family::Gfx125;
  return [=](Wave &W) {
    Places At;
    const uint64_t Common = W.readScalar(Scalar, 'l') + Offset;
    for (auto [Address, Own] :
         zip(At.Address, W.read(Vector, IsWide ? 'l' : 'i')))
      Address = Common + (IsSigned ? SignExtend64<32>(Own) : Own) * Scale;
    return At;
  };
}

/// A field of a descriptor in SGPRs.
uint64_t fieldOf(Wave &W, const Operand &Descriptor, unsigned First,
                 unsigned Width) {
  uint64_t Value = 0;
  for (unsigned Bit = First / 32 * 32; Bit < First + Width; Bit += 32) {
    const uint64_t Word = W.readScalar(Descriptor.word(Bit / 32), 'i');
    Value |= Bit < First ? Word >> (First - Bit) : Word << (Bit - First);
  }
  return Value & maskTrailingOnes<uint64_t>(Width);
}

/// The scalar offset takes no part in the check of the range.
Locator buffer(ArrayRef<Operand> O, int64_t Offset, const Target &Gpu) {
  const bool IsWide = Gpu.Is == Family::Gfx125;
  return [=, Vector = O[0], Descriptor = O[1], Scalar = O[2]](Wave &W) {
    const uint64_t Base = fieldOf(W, Descriptor, 0, IsWide ? 57 : 48);
    const uint64_t Size = IsWide ? fieldOf(W, Descriptor, 57, 45)
                                 : fieldOf(W, Descriptor, 64, 32);
    const uint64_t Common = W.readScalar(Scalar, 'i');
    // gfx90a's scratch, in which a scalar offset counts the bytes of all lanes.
    if (Base == PrivateBase)
      return within(Base, Vector, {}, Offset + Common / W.size())(W);
    Places At;
    for (const auto [Lane, Own] : enumerate(W.read(Vector, 'i'))) {
      const uint64_t Checked = Lo_32(Own + Offset);
      At.Address[Lane] = Base + Common + Checked;
      At.Room[Lane] = Size - std::min(Size, Checked);
    }
    return At;
  };
}

Lanes loadWord(Wave &W, const Places &At, const Format &F, unsigned Word,
               Ticket Access) {
  Lanes Values = {};
  const unsigned Bytes = F.bytesEach();
  for (uint64_t Left = W.exec(); Left; Left &= Left - 1) {
    const unsigned Lane = countr_zero(Left);
    if (4 * Word + Bytes > At.Room[Lane])
      continue;
    const uint64_t Value =
        W.load(Lane, At.Address[Lane] + 4 * Word, Bytes, Access);
    // Any fixed exchange between lanes can stand for a transposition.
    Values[F.IsTransposed ? Lane ^ (Word + 1) : Lane] =
        F.IsSigned ? SignExtend64(Value, 8 * Bytes) : Value;
  }
  return Values;
}

void storeWord(Wave &W, const Places &At, const Format &F, unsigned Word,
               const Lanes &Values, Ticket Access) {
  for (uint64_t Left = W.exec(); Left; Left &= Left - 1)
    if (const unsigned Lane = countr_zero(Left);
        4 * Word + F.bytesEach() <= At.Room[Lane])
      W.store(Lane, At.Address[Lane] + 4 * Word, F.bytesEach(), Values[Lane],
              Access);
}

/// The data of an access, and where it goes. Some LDS instructions have two.
struct Part {
  Operand Data;
  Locator Locate;
};
using Parts = SmallVector<Part, 2>;

/// A flat access counts where its addresses lie.
Ticket issue(Wave &W, Queue In, const Places &At) {
  const bool IsShared =
      W.exec() && At.Address[countr_zero(W.exec())] >> 32 == SharedBase >> 32;
  return W.issue(IsShared ? Lds : In);
}

Action load(const Parts &All, const Format &F, Queue In) {
  return [=](Wave &W) {
    SmallVector<Places, 2> At;
    for (const Part &P : All)
      At.push_back(P.Locate(W));
    const Ticket Access = issue(W, In, At[0]);
    for (const auto [P, From] : zip(All, At))
      for (unsigned Word = 0; Word < F.words(); ++Word)
        W.write(F.word(P.Data, Word), 'i', loadWord(W, From, F, Word, Access),
                W.exec(), Access);
  };
}

Action store(const Parts &All, const Format &F, Queue In) {
  return [=](Wave &W) {
    Ticket Access;
    for (const Part &P : All) {
      const Places At = P.Locate(W);
      Access = Access.Owner ? Access : issue(W, In, At);
      for (unsigned Word = 0; Word < F.words(); ++Word)
        storeWord(W, At, F, Word,
                  W.read(F.word(P.Data, Word), F.Bytes < 4 ? 's' : 'i'),
                  Access);
    }
  };
}

Action copy(const Locator &From, const Locator &To, const Format &F, Queue In) {
  return [=](Wave &W) {
    const Places Source = From(W), Goal = To(W);
    const Ticket Access = W.issue(In);
    for (unsigned Word = 0; Word < F.words(); ++Word)
      storeWord(W, Goal, F, Word, loadWord(W, Source, F, Word, Access), Access);
  };
}

/// An arrival counts down the low word of a barrier's state. A borrow from the
/// phase, in its top three bits, starts the count again.
uint32_t arrive(uint32_t State, uint32_t Count, uint32_t Start) {
  constexpr uint32_t Phase = 7U << 29;
  const uint32_t Next = State - Count;
  return (Next & Phase) == (State & Phase) ? Next : (Next & Phase) | Start;
}

/// \p Kind is the end of the mnemonic. \p Result may be off.
Action atomic(StringRef Kind, const Operand &Result, const Part &P, Queue In) {
  const bool Swaps = is_contained(
      {"swap", "swap_b32", "wrxchg_rtn_b32", "storexchg_rtn_b32"}, Kind);
  const bool Arrives = Kind == "atomic_barrier_arrive_rtn_b64";
  if (!Swaps && !Arrives &&
      !is_contained({"add", "add_u32", "add_rtn_u32"}, Kind))
    return {};
  return [=](Wave &W) {
    const Places At = P.Locate(W);
    const Lanes Data = W.read(P.Data, 'i');
    const Ticket Access = issue(W, In, At);
    Lanes Old = {};
    for (uint64_t Left = W.exec(); Left; Left &= Left - 1) {
      const unsigned Lane = countr_zero(Left);
      Old[Lane] = W.load(Lane, At.Address[Lane], 4, Access);
      const uint32_t Sum =
          Arrives ? arrive(Old[Lane], Data[Lane],
                           W.load(Lane, At.Address[Lane] + 4, 2, Access))
                  : Old[Lane] + Data[Lane];
      W.store(Lane, At.Address[Lane], 4, Swaps ? Data[Lane] : Sum, Access);
    }
    if (Result.isVector())
      W.write(Result, Arrives ? 'l' : 'i', Old, W.exec(), Access);
  };
}

Action bindLds(Instruction &I) {
  const StringRef Name = StringRef(I.Name).drop_front(3);
  const auto &O = I.Operands;
  const Format F = formatOf(Name);
  const bool Reads = Name.starts_with("read") || Name.starts_with("load_");
  const bool Writes = Name.starts_with("write") || Name.starts_with("store_");
  if (O.size() < 2 || Name.contains("addtid") ||
      ((Reads || Writes) && !F.Bytes))
    return {};
  const bool Returns = Reads || Name.contains("_rtn");
  const auto At = [&](StringRef Offset, unsigned Unit) {
    return within(SharedBase, O[Returns], {}, I.takeNumber(Offset) * Unit);
  };
  if (!Reads && !Writes)
    return atomic(Name, Returns ? O[0] : Operand(), {O.back(), At("offset", 1)},
                  Lds);
  Parts All;
  if (Name.contains("2addr") || Name.starts_with("read2") ||
      Name.starts_with("write2")) {
    const unsigned Unit =
        F.Bytes * (Name.contains("st64") || Name.contains("stride64") ? 64 : 1);
    All = {{Reads ? O[0] : O[1], At("offset0", Unit)},
           {Reads ? O[0].word(F.words()) : O[2], At("offset1", Unit)}};
  } else {
    All = {{O[Writes], At("offset", 1)}};
  }
  return Reads ? load(All, F, Lds) : store(All, F, Lds);
}

/// CDNA's copies put the lanes' data side by side, from the address in M0.
Locator rowAtM0(const Format &F, int64_t Offset) {
  return [=](Wave &W) {
    Places At;
    const uint64_t Start = W.readScalar(Operand::sgpr(M0, 1), 'i') + Offset;
    for (auto [Lane, Address] : enumerate(At.Address))
      Address = SharedBase + Start + Lane * PowerOf2Ceil(4 * F.words());
    return At;
  };
}

Action bindVectorMemory(Instruction &I, const Target &Gpu) {
  const auto [Space, Rest] = StringRef(I.Name).split('_');
  const auto [Verb, Kind] = Rest.split('_');
  const bool IsAtomic = Verb == "atomic", IsBuffer = Space == "buffer";
  const Format F = IsAtomic ? Format{4} : formatOf(Kind);
  if (!F.Bytes || !(IsAtomic || Verb == "load" || Verb == "store") ||
      Kind.contains("addtid") || (IsAtomic && IsBuffer))
    return {};
  const bool IsAsync = Kind.starts_with("async");
  const bool FillsRow = I.take("lds") || Kind.starts_with("lds");
  const Queue Storing = Gpu.Is == Family::Cdna ? Loads : Stores;

  // Once the data is taken out, the operands of the address are left.
  auto O = I.Operands;
  const auto Take = [&](unsigned Index) {
    const Operand Taken = O[Index];
    O.erase(O.begin() + Index);
    return Taken;
  };
  const bool Returns = IsAtomic && O.size() > 2 && O[2].isVector();
  const Operand Result = Returns ? Take(0) : Operand();
  const Operand Data =
      FillsRow ? Operand() : Take(Verb == "load" || IsBuffer ? 0 : 1);
  O.resize(3);
  const int64_t Offset = I.takeNumber("offset");
  const unsigned Scale = I.take("scale_offset") ? F.Bytes : 1;
  I.take("offen");
  Locator At = global(O[0], O[1], Offset, Scale, Gpu);
  if (IsBuffer)
    At = buffer(O, Offset, Gpu);
  else if (Space == "scratch")
    At = within(PrivateBase, O[0], O[1], Offset, Scale);

  if (IsAtomic)
    return atomic(Kind, Result, {Data, At}, Returns ? Loads : Storing);
  if (FillsRow)
    return copy(At, rowAtM0(F, Offset), F, Loads);
  if (IsAsync) {
    const Locator Shared = within(SharedBase, Data, {}, Offset);
    return Verb == "load" ? copy(At, Shared, F, Async)
                          : copy(Shared, At, F, Async);
  }
  return Verb == "load" ? load({{Data, At}}, F, Loads)
                        : store({{Data, At}}, F, Storing);
}

Action bindScalarLoad(Instruction &I) {
  const Format F = formatOf(I.Name);
  const int64_t Offset = I.takeNumber("offset");
  const unsigned Scale = I.take("scale_offset") ? F.Bytes : 1;
  return [=, O = I.Operands](Wave &W) {
    const Type As = O[2].Kind == Operand::Sgpr ? 'i' : 'l';
    const uint64_t Address =
        W.readScalar(O[1], 'l') + W.readScalar(O[2], As) * Scale + Offset;
    const Ticket Access = W.issue(Scalars);
    for (unsigned Word = 0; Word < F.words(); ++Word) {
      const uint32_t Value =
          W.load(0, alignDown(Address, F.bytesEach()) + 4 * Word, F.bytesEach(),
                 Access);
      W.writeScalar(O[0].word(Word),
                    F.IsSigned ? SignExtend64(Value, 8 * F.Bytes) : Value,
                    Access);
    }
  };
}

/// The fields are those that Triton's TDMUtility.cpp fills in.
void copyTensor(Wave &W, const Operand &Where, const Operand &Shape,
                bool ToLds) {
  const auto Field = [&](unsigned First, unsigned Width) {
    return fieldOf(W, Shape, First, Width);
  };
  const Ticket Access = W.issue(Tensors);
  if (fieldOf(W, Where, 0, 2) == 0)
    return;
  if (Field(18, 2) || Field(144, 16) || fieldOf(W, Where, 30, 2))
    return W.trap("is a kind of tensor copy that the interpreter lacks");
  const uint64_t Shared = SharedBase + fieldOf(W, Where, 32, 32);
  const uint64_t Global = fieldOf(W, Where, 64, 57);
  const unsigned Log2Size = Field(16, 2);
  const uint64_t PadEvery = 8 << Field(22, 3);
  const uint64_t Padding = ToLds && Field(20, 1) ? 4 * (Field(25, 7) + 1) : 0;
  const uint64_t Width = Field(48, 32) << Log2Size, Height = Field(80, 32);
  const uint64_t TileWidth = Field(112, 16) << Log2Size;
  const uint64_t TileHeight = std::max<uint64_t>(Field(128, 16), 1);
  const uint64_t Pitch = Field(160, 48) << Log2Size;
  const unsigned Bytes = MinAlign(Width | TileWidth, 4);
  for (uint64_t Done = 0; Done < TileWidth * TileHeight && W.Group.Trap.empty();
       Done += Bytes) {
    const uint64_t Row = Done / TileWidth, Column = Done % TileWidth;
    const uint64_t InLds = Shared + Done + Done / PadEvery * Padding;
    const uint64_t InTensor = Global + Row * Pitch + Column;
    const bool IsInside = Row < Height && Column < Width;
    if (ToLds)
      W.store(0, InLds, Bytes,
              IsInside ? W.load(0, InTensor, Bytes, Access) : 0, Access);
    else if (IsInside)
      W.store(0, InTensor, Bytes, W.load(0, InLds, Bytes, Access), Access);
  }
}

} // namespace

Action bindAccess(Instruction &I, const Target &Gpu) {
  // There are no caches.
  for (const StringRef Policy :
       {"glc", "slc", "dlc", "sc0", "sc1", "nt", "nv", "th", "scope"})
    I.take(Policy);
  const StringRef Name = I.Name;
  if (is_contained({"global_inv", "buffer_inv", "buffer_invl2", "buffer_wbl2",
                    "buffer_wbinvl1_vol"},
                   Name))
    return [](Wave &W) { W.issue(Loads); };
  if (Name == "global_wb" || Name == "global_wbinv")
    return [](Wave &W) { W.issue(Stores); };
  if (Name == "tensor_load_to_lds" || Name == "tensor_store_from_lds")
    return [O = I.Operands, ToLds = Name.contains("load")](Wave &W) {
      copyTensor(W, O[0], O[1], ToLds);
    };
  if (Name.starts_with("s_load_"))
    return bindScalarLoad(I);
  if (Name.starts_with("ds_"))
    return bindLds(I);
  if (is_contained({"global", "flat", "scratch", "buffer"},
                   Name.split('_').first))
    return bindVectorMemory(I, Gpu);
  return {};
}

} // namespace coexec::execute
