//===- Parameters.cpp - A kernel's parameters, member by member -----------===//

#include "coexec/Tune/Compile/Parameters.h"
#include "coexec/Object/SourceLines.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/Object/ObjectFile.h"

using namespace llvm;
using namespace llvm::dwarf;

namespace coexec::tune {
namespace {

constexpr uint64_t PointerBytes = 8;

/// A type without its typedefs and qualifiers. It is null for void.
struct BareType {
  explicit BareType(DWARFDie Owner) {
    while (const auto Reference =
               Owner ? Owner.findRecursively(DW_AT_type) : std::nullopt) {
      Die = Owner = Owner.getAttributeValueAsReferencedDie(*Reference);
      IsConst |= Die.getTag() == DW_TAG_const_type;
      if (!is_contained({DW_TAG_typedef, DW_TAG_const_type,
                         DW_TAG_volatile_type, DW_TAG_restrict_type,
                         DW_TAG_atomic_type},
                        Die.getTag()))
        return;
    }
    Die = {};
  }

  uint64_t size() {
    if (!Die)
      return 0;
    return toUnsigned(Die.find(DW_AT_byte_size),
                      Die.getTypeSize(PointerBytes).value_or(0));
  }

  DWARFDie Die;
  bool IsConst = false;
};

std::optional<Element> integerOf(uint64_t Bytes, bool IsSigned) {
  return valueNamed<Element>((IsSigned ? "i" : "u") + utostr(8 * Bytes));
}

/// Libraries wrap their small floats in structures, which only the name tells
/// apart.
std::optional<Element> smallFloatOf(StringRef Spelling, uint64_t Bytes) {
  const std::string Lower = Spelling.lower();
  const StringRef Name = Lower;
  const auto Says = [&](std::initializer_list<StringRef> Words) {
    return any_of(Words, [&](StringRef Word) { return Name.contains(Word); });
  };
  if (Bytes == 2 && Says({"bf16", "bfloat16", "bhalf"}))
    return Element::BF16;
  if (Bytes == 2 && Says({"half", "float16", "fp16"}))
    return Element::F16;
  const bool IsFnuz = Says({"fnuz"});
  if (Bytes == 1 && Says({"e5m2", "bf8"}))
    return IsFnuz ? Element::E5M2Fnuz : Element::E5M2;
  if (Bytes == 1 && Says({"e4m3", "fp8"}))
    return IsFnuz ? Element::E4M3Fnuz : Element::E4M3;
  return std::nullopt;
}

/// Empty unless \p Type is one number.
std::optional<Element> elementOf(BareType Type) {
  const uint64_t Bytes = Type.size();
  if (Bytes == 0)
    return std::nullopt;
  if (const char *Name = Type.Die.getShortName())
    if (const std::optional<Element> Small = smallFloatOf(Name, Bytes))
      return Small;
  if (Type.Die.getTag() == DW_TAG_enumeration_type)
    return elementOf(BareType(Type.Die));
  switch (toUnsigned(Type.Die.find(DW_AT_encoding), 0)) {
  case DW_ATE_float:
    return valueNamed<Element>("f" + utostr(8 * Bytes));
  case DW_ATE_signed:
  case DW_ATE_signed_char:
    return integerOf(Bytes, true);
  case DW_ATE_unsigned:
  case DW_ATE_unsigned_char:
  case DW_ATE_boolean:
    return integerOf(Bytes, false);
  default:
    return std::nullopt;
  }
}

/// Of a union, only the first of its largest. Bit fields are left out.
std::vector<DWARFDie> membersOf(const DWARFDie &Type) {
  std::vector<DWARFDie> Members;
  for (const DWARFDie Member : Type.children())
    if (is_contained({DW_TAG_member, DW_TAG_inheritance}, Member.getTag()) &&
        !Member.find({DW_AT_bit_size, DW_AT_declaration}))
      Members.push_back(Member);
  if (Type.getTag() != DW_TAG_union_type || Members.empty())
    return Members;
  return {*max_element(Members, [](const DWARFDie &A, const DWARFDie &B) {
    return BareType(A).size() < BareType(B).size();
  })};
}

/// Lists the members of one parameter, and fills the gaps between them.
class Flattener {
public:
  Flattener(std::string Name, uint64_t Bytes)
      : Name(std::move(Name)), Bytes(Bytes) {}

  std::vector<FlatParameter> run(const BareType &Type) {
    visit(Type, Name, 0);
    fillUpTo(Bytes, Name, 0);
    return std::move(Members);
  }

  /// For a pointer, only the type of its target's first number matters.
  static Element firstElementOf(BareType Type) {
    Flattener Target("", std::min(Type.size(), PointerBytes));
    Target.FollowsPointers = false;
    const std::vector<FlatParameter> Members = Target.run(Type);
    return Members.empty() || Members.front().IsOpaque ? Element::U8
                                                       : Members.front().Type;
  }

private:
  void visit(BareType Type, const std::string &Path, uint64_t Offset) {
    if (!Type.Die || Offset >= Bytes)
      return;
    if (const std::optional<Element> Number = elementOf(Type))
      return add({Path, ArgumentKind::Value, *Number}, Offset, sizeOf(*Number));
    switch (Type.Die.getTag()) {
    case DW_TAG_pointer_type:
    case DW_TAG_reference_type:
      return visitPointer(Type, Path, Offset);
    case DW_TAG_array_type:
      return visitArray(Type, Path, Offset);
    default:
      return visitMembers(Type.Die, Path, Offset);
    }
  }

  void visitPointer(BareType Type, const std::string &Path, uint64_t Offset) {
    const BareType Target(Type.Die);
    if (FollowsPointers && Type.size() == PointerBytes)
      add({Path, Target.IsConst ? ArgumentKind::Input : ArgumentKind::Output,
           firstElementOf(Target)},
          Offset, PointerBytes);
  }

  void visitArray(BareType Type, const std::string &Path, uint64_t Offset) {
    BareType Item(Type.Die);
    const uint64_t Stride = Item.size();
    const uint64_t Size = std::min(Type.size(), Bytes - Offset);
    for (uint64_t At = 0; Stride != 0 && At < Size; At += Stride)
      visit(Item, Path + "[" + utostr(At / Stride) + "]", Offset + At);
  }

  void visitMembers(const DWARFDie &Type, const std::string &Path,
                    uint64_t Offset) {
    for (const DWARFDie Member : membersOf(Type)) {
      const char *Own = Member.getShortName();
      visit(BareType(Member), Own ? Path + "." + Own : Path,
            Offset + toUnsigned(Member.find(DW_AT_data_member_location), 0));
    }
  }

  /// A launch file aligns each argument, so a member that a packed structure
  /// misaligns goes in pieces.
  void add(FlatParameter Member, uint64_t Offset, uint64_t Size) {
    if (Offset < Filled || Offset + Size > Bytes)
      return;
    fillUpTo(Offset, Name, 0);
    if (Offset % Size != 0)
      return fillUpTo(Offset + Size, Member.Name, Offset);
    Members.push_back(std::move(Member));
    Filled = Offset + Size;
  }

  /// The pieces are named by their place in \p Owner, which begins at \p Start.
  void fillUpTo(uint64_t End, const std::string &Owner, uint64_t Start) {
    while (Filled < End) {
      const uint64_t Size =
          std::min(MinAlign(Filled, PointerBytes), bit_floor(End - Filled));
      Members.push_back(
          {Size == Bytes ? Owner : Owner + "+" + utostr(Filled - Start),
           ArgumentKind::Value, integerOf(Size, false).value_or(Element::U8),
           true});
      Filled += Size;
    }
  }

  std::string Name;
  uint64_t Bytes;
  uint64_t Filled = 0;
  bool FollowsPointers = true;
  std::vector<FlatParameter> Members;
};

/// The functions that have code, by symbol.
StringMap<DWARFDie> findFunctions(DWARFContext &Debug) {
  StringMap<DWARFDie> Functions;
  for (const auto &Unit : Debug.compile_units())
    for (const DWARFDebugInfoEntry &Entry : Unit->dies())
      if (const DWARFDie Die(Unit.get(), &Entry);
          Die.isSubprogramDIE() && Die.find({DW_AT_low_pc, DW_AT_ranges}))
        if (const char *Symbol = Die.getName(DINameKind::LinkageName))
          Functions[Symbol] = Die;
  return Functions;
}

std::vector<FlatParameter> flatten(const KernelMetadata &Kernel,
                                   const DWARFDie &Function) {
  std::vector<DWARFDie> Declared;
  if (Function)
    for (const DWARFDie Child : Function.children())
      if (Child.getTag() == DW_TAG_formal_parameter)
        Declared.push_back(Child);
  if (Declared.size() != Kernel.Parameters.size())
    Declared.assign(Kernel.Parameters.size(), {});
  std::vector<FlatParameter> All;
  for (const auto &[Index, Layout, Die] :
       enumerate(Kernel.Parameters, Declared)) {
    const char *Own = Die.getShortName();
    const std::string Name = Own ? Own : "argument" + utostr(Index + 1);
    const std::vector<FlatParameter> Members =
        Flattener(Name, Layout.Bytes).run(BareType(Die));
    if (Layout.IsPointer &&
        all_of(Members, std::mem_fn(&FlatParameter::IsOpaque)))
      All.push_back({Name, ArgumentKind::Output});
    else
      append_range(All, Members);
  }
  return All;
}

} // namespace

Expected<std::vector<std::vector<FlatParameter>>>
flattenParameters(StringRef Image, ArrayRef<KernelMetadata> Kernels) {
  auto File = object::ObjectFile::createELFObjectFile({Image, ""});
  if (!File)
    return File.takeError();
  const std::unique_ptr<DWARFContext> Debug = readDebugInfo(**File);
  const StringMap<DWARFDie> Functions = findFunctions(*Debug);
  std::vector<std::vector<FlatParameter>> All;
  for (const KernelMetadata &Kernel : Kernels)
    All.push_back(flatten(Kernel, Functions.lookup(Kernel.Symbol)));
  return All;
}

} // namespace coexec::tune
