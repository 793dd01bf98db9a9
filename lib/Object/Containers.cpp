//===- Containers.cpp - Finds code objects inside other files -------------===//

#include "coexec/Object/Containers.h"
#include "coexec/Object/Input.h"
#include "coexec/Support/Triples.h"
#include "llvm/Object/Archive.h"
#include "llvm/Object/ELFObjectFile.h"
#include "llvm/Object/OffloadBundle.h"

using namespace llvm;

namespace coexec {
namespace {

constexpr StringRef ElfMagic = "\177ELF";
constexpr StringRef BundleMagic = "__CLANG_OFFLOAD_BUNDLE__";
constexpr StringRef CompressedMagic = "CCOB";

/// An ID is a kind such as hipv4, a triple and perhaps a target ID.
bool namesAmdGpu(StringRef BundleId) {
  return isAmdGpuTriple(BundleId.split('-').second);
}

/// Returns how many of \p Bytes the bundle takes.
Expected<size_t> readBundle(StringRef Bytes, CodeObjects &Found) {
  auto Bundle = object::OffloadBundleFatBin::create(
      MemoryBufferRef(Bytes, ""), /*SectionOffset=*/0, /*FileName=*/"");
  if (!Bundle)
    return createStringError("the bundle is cut short: " +
                             toString(Bundle.takeError()));
  // The header has a count, and for each entry an offset, a size and an ID with
  // its length.
  size_t HeaderEnd = BundleMagic.size() + sizeof(uint64_t), DataEnd = 0;
  for (const object::OffloadBundleEntry &Entry : (*Bundle)->getEntries()) {
    const StringRef Id = Entry.ID;
    HeaderEnd += 3 * sizeof(uint64_t) + Id.size();
    if (Entry.Size == 0)
      continue;
    // LLVM's reader does not check this.
    if (Entry.Offset > Bytes.size() || Entry.Size > Bytes.size() - Entry.Offset)
      return createStringError("the bundle is cut short: an entry at byte " +
                               Twine(Entry.Offset) + " runs past its end");
    DataEnd = std::max<size_t>(DataEnd, Entry.Offset + Entry.Size);
    const StringRef Image = Bytes.substr(Entry.Offset, Entry.Size);
    const StringRef Target = Id.substr(Id.find("gfx"));
    if (Id.contains(SpirvTarget))
      Found.Uncompiled.emplace_back(SpirvTarget);
    else if (namesAmdGpu(Id) && Image.starts_with(ElfMagic))
      Found.Images.push_back({Image, Target.str()});
    else if (namesAmdGpu(Id))
      Found.Uncompiled.emplace_back(Target);
  }
  return std::max(HeaderEnd, DataEnd);
}

Expected<size_t> readCompressedBundle(StringRef Bytes, CodeObjects &Found) {
  using object::CompressedOffloadBundle;
  auto Header =
      CompressedOffloadBundle::CompressedBundleHeader::tryParse(Bytes);
  if (!Header)
    return Header.takeError();
  const size_t Size = Header->FileSize.value_or(Bytes.size());
  constexpr size_t SmallestHeader = 20; // That of version 1.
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

/// An archive's member need not have device code.
Error readElf(StringRef Bytes, bool IsMember, CodeObjects &Found) {
  const MemoryBufferRef Buffer(Bytes, "");
  auto File = object::ObjectFile::createELFObjectFile(Buffer);
  if (!File)
    return createStringError("it is damaged or cut short: " +
                             toString(File.takeError()));
  if (cast<object::ELFObjectFileBase>(**File).getEMachine() == ELF::EM_AMDGPU) {
    Found.Images.push_back({Bytes, ""});
    return Error::success();
  }
  bool HasBitcode = false;
  for (const object::SectionRef &Section : (*File)->sections()) {
    const StringRef Name = expectedToOptional(Section.getName()).value_or("");
    // The new offload driver uses the first, and the old one the second.
    HasBitcode |= Name == ".llvm.offloading" ||
                  (Name.starts_with(BundleMagic) && namesAmdGpu(Name));
    if (Name != ".hip_fatbin")
      continue;
    Expected<StringRef> Contents = Section.getContents();
    return Contents ? readBundles(*Contents, Found) : Contents.takeError();
  }
  Found.HasBitcode |= HasBitcode;
  if (IsMember || HasBitcode)
    return Error::success();
  return createStringError("it is for " +
                           Triple::getArchTypeName((*File)->getArch()) +
                           ", and has no HIP device code");
}

bool isArchive(StringRef Bytes) {
  return Bytes.starts_with(object::ArchiveMagic) ||
         Bytes.starts_with(object::ThinArchiveMagic);
}

Error readMember(const object::Archive::Child &Member, bool IsThin,
                 CodeObjects &Found) {
  Expected<MemoryBufferRef> Contents = Member.getMemoryBufferRef();
  if (!Contents)
    return Contents.takeError();
  StringRef Bytes = Contents->getBuffer();
  // A thin archive's members go with the reader.
  if (IsThin)
    Bytes = Found.Unpacked.emplace_back(MemoryBuffer::getMemBufferCopy(Bytes))
                ->getBuffer();
  if (Error E = Bytes.starts_with(ElfMagic)
                    ? readElf(Bytes, /*IsMember=*/true, Found)
                    : readBundles(Bytes, Found))
    return createFileError(Contents->getBufferIdentifier(), std::move(E));
  return Error::success();
}

Error readArchive(MemoryBufferRef File, CodeObjects &Found) {
  auto Archive = object::Archive::create(File);
  if (!Archive)
    return Archive.takeError();
  Error Damage = Error::success();
  for (const object::Archive::Child &Member : (*Archive)->children(Damage))
    if (Error E = readMember(Member, (*Archive)->isThin(), Found))
      return joinErrors(std::move(E), std::move(Damage));
  return Damage;
}

} // namespace

bool isContainer(StringRef Bytes) {
  return Bytes.starts_with(ElfMagic) || Bytes.starts_with(BundleMagic) ||
         Bytes.starts_with(CompressedMagic) || isArchive(Bytes);
}

Expected<CodeObjects> findCodeObjects(MemoryBufferRef File) {
  const StringRef Bytes = File.getBuffer();
  CodeObjects Found;
  if (Error E = isArchive(Bytes) ? readArchive(File, Found)
                : Bytes.starts_with(ElfMagic)
                    ? readElf(Bytes, /*IsMember=*/false, Found)
                    : readBundles(Bytes, Found))
    return std::move(E);
  if (Found.Images.empty() && is_contained(Found.Uncompiled, SpirvTarget))
    return createStringError("it has no AMD GPU machine code, only SPIR-V");
  if (Found.Images.empty())
    return createStringError("it has no AMD GPU machine code; " +
                             BitcodeAdvice);
  return Found;
}

} // namespace coexec
