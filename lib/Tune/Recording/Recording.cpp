//===- Recording.cpp - The launches that a program made -------------------===//

#include "coexec/Tune/Recording/Recording.h"
#include "coexec/Support/Digest.h"
#include "coexec/Support/System/Files.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/FileSystem.h"
#include "llvm/Support/MathExtras.h"

using namespace llvm;

namespace coexec::tune {
namespace {

constexpr FileFormat RecordingFormat = {"coexec-recording", 1};

/// A digest becomes a file's name, so it may hold nothing else.
bool isDigest(StringRef Text) {
  return Text.size() == 32 && all_of(Text, isHexDigit);
}

bool isPossible(const RecordedLaunch &L, const RecordedKernel &K) {
  const auto IsExtents = [](ArrayRef<uint64_t> Extents) {
    return Extents.size() == 3 && all_of(Extents, [](uint64_t Extent) {
             return Extent != 0 && Extent <= UINT32_MAX;
           });
  };
  const uint64_t ArgumentBytes = L.Arguments.size() / 2;
  return IsExtents(L.Items) && IsExtents(L.Block) &&
         L.DynamicLds <= UINT32_MAX &&
         (L.Memory.empty() || isDigest(L.Memory)) &&
         L.Arguments.size() % 2 == 0 && all_of(L.Arguments, isHexDigit) &&
         all_of(K.Parameters, [&](const RecordedParameter &P) {
           return P.Bytes <= ArgumentBytes &&
                  P.Offset <= ArgumentBytes - P.Bytes;
         });
}

/// It covers the values and not their spelling, so a change of line ends or of
/// indentation does no harm.
Error takeChecksum(json::Value &Document) {
  json::Object &Top = *Document.getAsObject();
  const std::string Stated = Top.getString("checksum").value_or("").str();
  Top.erase("checksum");
  return Stated == digestOf(toJsonText(Document))
             ? Error::success()
             : createStringError("it does not match its checksum");
}

} // namespace

std::vector<uint64_t> RecordedLaunch::grid() const {
  std::vector<uint64_t> Groups;
  for (const auto &[All, Each] : zip_equal(Items, Block))
    Groups.push_back(divideCeil(All, Each));
  return Groups;
}

std::string RecordedLaunch::argumentBytes() const { return fromHex(Arguments); }

std::string RecordingIndex::serialize() const {
  json::Value Document = *this;
  const std::string Checksum = digestOf(toJsonText(Document));
  (*Document.getAsObject())["checksum"] = Checksum;
  return toJsonText(RecordingFormat.stamp(std::move(Document))) + '\n';
}

Expected<RecordingIndex> RecordingIndex::parse(StringRef Text) {
  Expected<json::Value> Document = parseJson(Text);
  if (Error E =
          Document ? RecordingFormat.unstamp(*Document) : Document.takeError())
    return E;
  if (Error E = takeChecksum(*Document))
    return E;
  auto Index = decodeJson<RecordingIndex>(*Document, RecordingFormat.Name);
  if (Index)
    for (const RecordedKernel &K : Index->Kernels)
      for (const RecordedLaunch &L : K.Launches)
        if (!isPossible(L, K))
          return createStringError("a launch of '" + printable(K.Symbol) +
                                   "' is out of range");
  return Index;
}

Expected<std::vector<RecordedBuffer>> parseRecordedBuffers(StringRef Text) {
  auto All = decodeJsonText<std::vector<RecordedBuffer>>(Text, "buffers");
  if (!All)
    return All;
  uint64_t End = 0;
  for (const RecordedBuffer &B : *All) {
    if (B.Address < End || B.Bytes == 0 || B.Bytes > UINT64_MAX - B.Address ||
        B.Pieces.size() != divideCeil(B.Bytes, PieceBytes) ||
        !all_of(B.Pieces, isDigest))
      return createStringError("the buffer at 0x" +
                               utohexstr(B.Address, /*LowerCase=*/true) +
                               " is out of range");
    End = B.Address + B.Bytes;
  }
  return All;
}

bool Recording::isAt(StringRef Path) {
  return sys::fs::exists(Path + "/" + RecordingIndexName);
}

Error Recording::damaged(const Twine &How) const {
  return createStringError(
      printable(("cannot read the recording '" + Folder + "': " + How).str()));
}

Expected<RecordingIndex> Recording::index() const {
  Expected<FileContents> File = openFile(
      (Folder + "/" + RecordingIndexName).str(), MaxRecordedFileMebibytes);
  Expected<RecordingIndex> Index =
      File ? RecordingIndex::parse((*File)->getBuffer()) : File.takeError();
  if (!Index)
    return damaged(RecordingIndexName + ": " + toString(Index.takeError()));
  return Index;
}

Expected<std::string> Recording::data(StringRef Digest) const {
  if (!isDigest(Digest))
    return damaged("'" + Digest + "' is not a digest");
  const std::string Name = (RecordingDataName + "/" + Digest).str();
  Expected<FileContents> File =
      openFile(Folder + "/" + Name, MaxRecordedFileMebibytes);
  if (!File)
    return damaged(Name + ": " + toString(File.takeError()));
  std::string Bytes = (*File)->getBuffer().str();
  if (digestOf(Bytes) != Digest)
    return damaged(Name + " is damaged");
  return Bytes;
}

Expected<std::vector<RecordedBuffer>>
Recording::buffers(StringRef Memory) const {
  Expected<std::string> Text = data(Memory);
  if (!Text)
    return Text.takeError();
  auto All = parseRecordedBuffers(*Text);
  if (!All)
    return damaged(RecordingDataName + "/" + Memory + ": " +
                   toString(All.takeError()));
  return All;
}

Expected<std::string> Recording::piece(const RecordedBuffer &Buffer,
                                       size_t Index) const {
  const std::string &Digest = Buffer.Pieces[Index];
  Expected<std::string> Bytes = data(Digest);
  if (Bytes &&
      Bytes->size() != std::min(PieceBytes, Buffer.Bytes - Index * PieceBytes))
    return damaged(RecordingDataName + "/" + Digest + " has the wrong size");
  return Bytes;
}

} // namespace coexec::tune
