//===- Containers.cpp - Finds code objects inside other files -------------===//

#include "coexec/Analyze/Containers.h"
#include "coexec/Analyze/Input.h"
#include "coexec/LlvmVersions.h"
#include "llvm/Object/ELFObjectFile.h"
#include "llvm/Object/OffloadBundle.h"
#include "llvm/Support/DataExtractor.h"

using namespace llvm;

namespace coexec {
namespace {

constexpr StringRef ElfMagic = "\177ELF";
constexpr StringRef BundleMagic = "__CLANG_OFFLOAD_BUNDLE__";
constexpr StringRef CompressedMagic = "CCOB";

/// Returns how many of \p Bytes the bundle takes.
Expected<size_t> readBundle(StringRef Bytes, CodeObjects &Found) {
  DataExtractor Data = compat::littleEndian(Bytes);
  DataExtractor::Cursor At(BundleMagic.size());
  size_t End = 0;
  for (uint64_t Left = Data.getU64(At); At && Left > 0; --Left) {
    const uint64_t Offset = Data.getU64(At);
    const uint64_t Size = Data.getU64(At);
    const uint64_t IdSize = Data.getU64(At);
    const StringRef Id = Data.getBytes(At, IdSize);
    if (!At || !Id.contains("amdgcn"))
      continue;
    if (Offset > Bytes.size() || Size > Bytes.size() - Offset)
      return createStringError("the bundle is cut short: an entry at byte " +
                               Twine(Offset) + " runs past its end");
    End = std::max<size_t>(End, Offset + Size);
    if (const StringRef Image = Bytes.substr(Offset, Size);
        Image.starts_with(ElfMagic))
      Found.Images.push_back(Image);
  }
  if (!At)
    return createStringError("the bundle is cut short: " +
                             toString(At.takeError()));
  return std::max<size_t>(End, At.tell());
}

Expected<size_t> readCompressedBundle(StringRef Bytes, CodeObjects &Found) {
  using object::CompressedOffloadBundle;
  auto Header =
      CompressedOffloadBundle::CompressedBundleHeader::tryParse(Bytes);
  if (!Header)
    return Header.takeError();
  const size_t Size = Header->FileSize.value_or(Bytes.size());
  constexpr size_t SmallestHeader = 20;
  if (Size > Bytes.size() || Size < SmallestHeader)
    return createStringError("the compressed bundle is cut short");
  if (Header->UncompressedFileSize > MaxBinaryBytes)
    return createStringError(
        "the bundle unpacks to more than the limit of 4 GiB");
  auto Plain = CompressedOffloadBundle::decompress(*MemoryBuffer::getMemBuffer(
      Bytes.take_front(Size), "", /*RequiresNullTerminator=*/false));
  if (!Plain)
    return Plain.takeError();
  const StringRef Inner =
      Found.Unpacked.emplace_back(std::move(*Plain))->getBuffer();
  if (Error E = readBundle(Inner, Found).takeError())
    return std::move(E);
  return Size;
}

/// A linker joins the bundles of all objects, with zeros between them.
Error readBundles(StringRef Bytes, CodeObjects &Found) {
  while (!(Bytes = Bytes.ltrim('\0')).empty()) {
    const bool Compressed = Bytes.starts_with(CompressedMagic);
    if (!Compressed && !Bytes.starts_with(BundleMagic))
      break;
    Expected<size_t> Size =
        (Compressed ? readCompressedBundle : readBundle)(Bytes, Found);
    if (!Size)
      return Size.takeError();
    Bytes = Bytes.drop_front(*Size);
  }
  return Error::success();
}

Error readElf(StringRef Bytes, CodeObjects &Found) {
  const MemoryBufferRef Buffer(Bytes, "");
  auto File = object::ObjectFile::createELFObjectFile(Buffer);
  if (!File)
    return createStringError("it is damaged or cut short: " +
                             toString(File.takeError()));
  if ((*File)->makeTriple().isAMDGCN()) {
    Found.Images.push_back(Bytes);
    return Error::success();
  }
  for (const object::SectionRef &Section : (*File)->sections()) {
    if (expectedToOptional(Section.getName()) != ".hip_fatbin")
      continue;
    Expected<StringRef> Contents = Section.getContents();
    return Contents ? readBundles(*Contents, Found) : Contents.takeError();
  }
  return createStringError("it is for " +
                           Triple::getArchTypeName((*File)->getArch()) +
                           ", and has no HIP device code");
}

} // namespace

bool isContainer(StringRef Bytes) {
  return Bytes.starts_with(ElfMagic) || Bytes.starts_with(BundleMagic) ||
         Bytes.starts_with(CompressedMagic);
}

Expected<CodeObjects> findCodeObjects(StringRef Bytes) {
  CodeObjects Found;
  if (Error E =
          (Bytes.starts_with(ElfMagic) ? readElf : readBundles)(Bytes, Found))
    return std::move(E);
  if (Found.Images.empty())
    return createStringError("it has no AMD GPU machine code; with -fgpu-rdc, "
                             "analyse the linked program");
  return Found;
}

} // namespace coexec
