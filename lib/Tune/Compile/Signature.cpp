//===- Signature.cpp - A kernel's parameters ------------------------------===//

#include "coexec/Tune/Compile/Signature.h"
#include "coexec/Support/KernelName.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/BinaryFormat/MsgPackDocument.h"
#include "llvm/Demangle/Demangle.h"
#include "llvm/Object/ELF.h"

using namespace llvm;

namespace coexec::tune {
namespace {

using msgpack::DocNode;

DocNode field(DocNode Map, StringRef Key) {
  return Map.isMap() ? Map.getMap()[Key] : Map.getDocument()->getEmptyNode();
}

uint64_t numberIn(DocNode Map, StringRef Key) {
  DocNode Found = field(Map, Key);
  return Found.getKind() == msgpack::Type::UInt ? Found.getUInt() : 0;
}

StringRef textIn(DocNode Map, StringRef Key) {
  const DocNode Found = field(Map, Key);
  return Found.isString() ? Found.getString() : "";
}

std::vector<DocNode> listIn(DocNode Map, StringRef Key) {
  DocNode Found = field(Map, Key);
  if (!Found.isArray())
    return {};
  return {Found.getArray().begin(), Found.getArray().end()};
}

Signature signatureOf(DocNode Kernel) {
  Signature S;
  S.Symbol = textIn(Kernel, ".name");
  S.ArgumentBytes = numberIn(Kernel, ".kernarg_segment_size");
  S.StaticLds = numberIn(Kernel, ".group_segment_fixed_size");
  S.MaxBlock = numberIn(Kernel, ".max_flat_workgroup_size");
  for (const DocNode Argument : listIn(Kernel, ".args"))
    if (const StringRef Kind = textIn(Argument, ".value_kind");
        !Kind.starts_with("hidden_"))
      S.Slots.push_back({numberIn(Argument, ".offset"),
                         numberIn(Argument, ".size"), Kind == "global_buffer"});
  return S;
}

Expected<StringRef> findMetadata(StringRef Image) {
  Expected<object::ELF64LEFile> File = object::ELF64LEFile::create(Image);
  if (!File)
    return File.takeError();
  auto Sections = File->sections();
  if (!Sections)
    return Sections.takeError();
  StringRef Metadata;
  for (const auto &Section : *Sections) {
    if (Section.sh_type != ELF::SHT_NOTE)
      continue;
    Error Unreadable = Error::success();
    for (const auto &Note : File->notes(Section, Unreadable))
      if (Note.getType() == ELF::NT_AMDGPU_METADATA)
        Metadata = Note.getDescAsStringRef(4);
    if (Unreadable)
      return std::move(Unreadable);
  }
  return Metadata;
}

} // namespace

Expected<Dispatch> Signature::bind(Dispatch Launch) const {
  COEXEC_ASSERT(Launch.Block.size() == 3, "a block has three extents");
  if (const uint64_t Items =
          Launch.Block[0] * Launch.Block[1] * Launch.Block[2];
      Items > MaxBlock)
    return createStringError("block: it has " + Twine(Items) +
                             " work-items, but the kernel allows " +
                             Twine(MaxBlock));
  auto Next = Launch.Arguments.begin();
  for (const auto [Index, Slot] : enumerate(Slots)) {
    for (uint64_t Filled = 0; Filled < Slot.Bytes; ++Next) {
      if (Next == Launch.Arguments.end())
        return createStringError("arguments: they do not fill parameter " +
                                 Twine(Index + 1) + " of " +
                                 Twine(Slots.size()));
      const uint64_t Start = alignTo(Filled, Next->passedBytes());
      const bool IsScalar = Slot.Bytes <= sizeof(void *);
      if ((IsScalar ? Next->passedBytes() != Slot.Bytes
                    : Start + Next->passedBytes() > Slot.Bytes) ||
          (Slot.IsPointer && Next->Kind == ArgumentKind::Value))
        return createStringError(
            "arguments: '" + Next->Name + "' does not fit parameter " +
            Twine(Index + 1) + ", which is " +
            (Slot.IsPointer ? "a pointer" : utostr(Slot.Bytes) + " bytes"));
      Next->Offset = Slot.Offset + Start;
      Filled = Start + Next->passedBytes();
    }
  }
  if (Next != Launch.Arguments.end())
    return createStringError("arguments: '" + Next->Name +
                             "' is beyond the kernel's " + Twine(Slots.size()) +
                             " parameters");
  Launch.Symbol = Symbol;
  Launch.ArgumentBytes = ArgumentBytes;
  Launch.StaticLds = StaticLds;
  return Launch;
}

Expected<std::vector<Signature>> readSignatures(StringRef Image) {
  Expected<StringRef> Metadata = findMetadata(Image);
  if (!Metadata)
    return createStringError("the compiler gave no code object: " +
                             toString(Metadata.takeError()));
  msgpack::Document Document;
  std::vector<Signature> All;
  if (!Metadata->empty() && Document.readFromBlob(*Metadata, /*Multi=*/false))
    for (const DocNode Kernel : listIn(Document.getRoot(), "amdhsa.kernels"))
      All.push_back(signatureOf(Kernel));
  if (All.empty())
    return createStringError("it defines no kernel");
  return All;
}

Expected<Signature> findSignature(StringRef Image, StringRef Name) {
  Expected<std::vector<Signature>> All = readSignatures(Image);
  if (!All)
    return All.takeError();
  const auto Matches = [&](const Signature &S) {
    return matchesKernelName(S.Symbol, Name);
  };
  const size_t Count = count_if(*All, Matches);
  if (Count == 1)
    return *find_if(*All, Matches);
  const auto Readable = [](const Signature &S) { return demangle(S.Symbol); };
  return createStringError("kernel: '" + Name + "' names " +
                           (Count == 0 ? "none" : "several") + " of " +
                           join(map_range(*All, Readable), "; "));
}

} // namespace coexec::tune
