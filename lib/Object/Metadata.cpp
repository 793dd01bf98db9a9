//===- Metadata.cpp - Reads a code object's metadata note -----------------===//

#include "coexec/Object/Metadata.h"
#include "llvm/BinaryFormat/MsgPackDocument.h"
#include "llvm/Object/ELF.h"

using namespace llvm;

namespace coexec {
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

/// msgpack::Document crashes when it compares two keys that are maps or arrays,
/// which a damaged note can have.
bool hasOnlyStringKeys(StringRef Blob) {
  struct Container {
    bool IsMap;
    uint64_t ItemsLeft; ///< A map's keys and values count separately.
  };
  std::vector<Container> Open = {{false, 1}};
  msgpack::Reader Stream(Blob);
  while (!Open.empty()) {
    msgpack::Object Item;
    if (!expectedToOptional(Stream.read(Item)).value_or(false))
      return false;
    const bool IsKey = Open.back().IsMap && Open.back().ItemsLeft % 2 == 0;
    if (IsKey && Item.Kind != msgpack::Type::String)
      return false;
    --Open.back().ItemsLeft;
    if (Item.Kind == msgpack::Type::Map)
      Open.push_back({true, 2 * Item.Length});
    else if (Item.Kind == msgpack::Type::Array)
      Open.push_back({false, Item.Length});
    while (!Open.empty() && Open.back().ItemsLeft == 0)
      Open.pop_back();
  }
  return true;
}

KernelMetadata readKernel(DocNode Kernel) {
  KernelMetadata M;
  // In assembly written by hand, ".name" need not be the function's symbol.
  StringRef Symbol = textIn(Kernel, ".symbol");
  Symbol.consume_back(".kd");
  M.Symbol = Symbol;
  M.ArgumentBytes = numberIn(Kernel, ".kernarg_segment_size");
  M.StaticLds = numberIn(Kernel, ".group_segment_fixed_size");
  M.MaxWorkgroupSize = numberIn(Kernel, ".max_flat_workgroup_size");
  M.RequiresWorkgroupSize = !listIn(Kernel, ".reqd_workgroup_size").empty();
  for (const DocNode Argument : listIn(Kernel, ".args"))
    if (const StringRef Kind = textIn(Argument, ".value_kind");
        !Kind.starts_with("hidden_"))
      M.Parameters.push_back({numberIn(Argument, ".offset"),
                              numberIn(Argument, ".size"),
                              Kind == "global_buffer"});
  return M;
}

void readNote(StringRef Blob, std::vector<KernelMetadata> &Kernels) {
  msgpack::Document Document;
  if (hasOnlyStringKeys(Blob) && Document.readFromBlob(Blob, /*Multi=*/false))
    for (const DocNode Kernel : listIn(Document.getRoot(), "amdhsa.kernels"))
      Kernels.push_back(readKernel(Kernel));
}

} // namespace

Expected<std::vector<KernelMetadata>> readKernelMetadata(StringRef Image) {
  Expected<object::ELF64LEFile> File = object::ELF64LEFile::create(Image);
  if (!File)
    return File.takeError();
  auto Sections = File->sections();
  if (!Sections)
    return Sections.takeError();
  std::vector<KernelMetadata> Kernels;
  for (const auto &Section : *Sections) {
    if (Section.sh_type != ELF::SHT_NOTE)
      continue;
    Error Unreadable = Error::success();
    for (const auto &Note : File->notes(Section, Unreadable))
      if (Note.getType() == ELF::NT_AMDGPU_METADATA)
        readNote(Note.getDescAsStringRef(/*Align=*/4), Kernels);
    if (Unreadable)
      return std::move(Unreadable);
  }
  return Kernels;
}

} // namespace coexec
