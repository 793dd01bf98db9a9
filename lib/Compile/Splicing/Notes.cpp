//===- Notes.cpp - Our kernels' metadata in the compiler's notes ----------===//

#include "coexec/Compile/Splicing/Notes.h"
#include "llvm/BinaryFormat/MsgPackDocument.h"
#include "llvm/Support/Alignment.h"
#include "llvm/Support/BinaryStreamReader.h"
#include "llvm/Support/EndianStream.h"

using namespace llvm;

namespace coexec {
namespace {

constexpr uint64_t NoteAlignment = 4;

struct Note {
  uint32_t Type = 0;
  StringRef Name;
  StringRef Descriptor;
};

Error readPadded(BinaryStreamReader &Reader, StringRef &Bytes, uint32_t Size) {
  if (Error E = Reader.readFixedString(Bytes, Size))
    return E;
  return Reader.padToAlignment(NoteAlignment);
}

Expected<std::vector<Note>> readNotes(const ElfImage::Section &S) {
  std::vector<Note> Notes;
  if (S.Header.sh_type != ELF::SHT_NOTE)
    return Notes;
  BinaryStreamReader Reader(S.Contents, endianness::little);
  while (!Reader.empty()) {
    const object::ELF64LE::Nhdr *Header = nullptr;
    if (Error E = Reader.readObject(Header))
      return E;
    Note &N = Notes.emplace_back(Note{Header->n_type, {}, {}});
    if (Error E = readPadded(Reader, N.Name, Header->n_namesz))
      return E;
    if (Error E = readPadded(Reader, N.Descriptor, Header->n_descsz))
      return E;
  }
  return Notes;
}

void writeNote(const Note &N, raw_ostream &OS) {
  for (const size_t Word : {N.Name.size(), N.Descriptor.size(), size_t{N.Type}})
    support::endian::write<uint32_t>(OS, Word, endianness::little);
  for (const StringRef Part : {N.Name, N.Descriptor})
    (OS << Part)
        .write_zeros(offsetToAlignment(Part.size(), Align(NoteAlignment)));
}

/// One document reads all the notes in turn, so that nodes can move from one to
/// another. It refers to their bytes.
class Metadata {
public:
  /// Calls \p Visit with each kernel's symbol and entry, if \p N has any.
  Error read(const Note &N,
             function_ref<void(StringRef, msgpack::DocNode &)> Visit) {
    if (N.Type != ELF::NT_AMDGPU_METADATA)
      return Error::success();
    msgpack::DocNode &Root = Document.getRoot() = Document.getEmptyNode();
    if (!Document.readFromBlob(N.Descriptor, /*Multi=*/false) || !Root.isMap())
      return createStringError("its metadata cannot be read");
    for (msgpack::DocNode &Kernel :
         Root.getMap()["amdhsa.kernels"].getArray(/*Convert=*/true)) {
      const msgpack::DocNode Descriptor =
          Kernel.getMap(/*Convert=*/true)[".symbol"];
      StringRef Symbol = Descriptor.isString() ? Descriptor.getString() : "";
      Symbol.consume_back(".kd");
      Visit(Symbol, Kernel);
    }
    return Error::success();
  }

  std::string writeLast() {
    std::string Blob;
    Document.writeToBlob(Blob);
    return Blob;
  }

private:
  msgpack::Document Document;
};

} // namespace

Error replaceMetadata(ElfImage &Theirs, const ElfImage &Ours,
                      const StringSet<> &Kernels) {
  Metadata All;
  StringMap<msgpack::DocNode> Entries;
  std::vector<Note> Notes;
  for (const ElfImage::Section &S : Ours.Sections) {
    if (Error E = readNotes(S).moveInto(Notes))
      return E;
    for (const Note &N : Notes)
      if (Error E = All.read(N, [&](StringRef Symbol, msgpack::DocNode &Entry) {
            if (Kernels.contains(Symbol))
              Entries[Symbol] = Entry;
          }))
        return E;
  }
  size_t Replaced = 0;
  const auto Replace = [&](StringRef Symbol, msgpack::DocNode &Entry) {
    if (const auto Own = Entries.find(Symbol); Own != Entries.end()) {
      Entry = Own->second;
      ++Replaced;
    }
  };
  // Each partition of a link has a note of its own.
  for (ElfImage::Section &S : Theirs.Sections) {
    if (Error E = readNotes(S).moveInto(Notes))
      return E;
    std::string Contents;
    raw_string_ostream OS(Contents);
    for (const Note &N : Notes) {
      if (Error E = All.read(N, Replace))
        return E;
      if (N.Type == ELF::NT_AMDGPU_METADATA)
        writeNote({N.Type, N.Name, All.writeLast()}, OS);
      else
        writeNote(N, OS);
    }
    if (!Notes.empty())
      S.Contents = std::move(Contents);
  }
  return Replaced == Kernels.size()
             ? Error::success()
             : createStringError("a kernel has no metadata, or has it twice");
}

} // namespace coexec
