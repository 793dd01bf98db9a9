//===- Digest.cpp - Hashes that name contents -----------------------------===//

#include "coexec/Support/Digest.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/FileSystem.h"
#include "llvm/Support/MemoryBuffer.h"
#include "llvm/Support/xxhash.h"

using namespace llvm;

namespace coexec {

std::string digestOf(StringRef Bytes) {
  const XXH128_hash_t Hash = xxh3_128bits(arrayRefFromStringRef(Bytes));
  return utohexstr(Hash.high64, /*LowerCase=*/true, /*Width=*/16) +
         utohexstr(Hash.low64, /*LowerCase=*/true, /*Width=*/16);
}

Expected<std::string> digestOfFile(StringRef Path) {
  const auto File = MemoryBuffer::getFile(Path, /*IsText=*/false,
                                          /*RequiresNullTerminator=*/false);
  if (!File)
    return createFileError(Path, File.getError());
  return digestOf((*File)->getBuffer());
}

std::string digestIfFile(StringRef Path) {
  return sys::fs::is_regular_file(Path)
             ? expectedToOptional(digestOfFile(Path)).value_or("unreadable")
             : "";
}

} // namespace coexec
