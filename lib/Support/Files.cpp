//===- Files.cpp - Whole files, and paths ---------------------------------===//

#include "coexec/Support/Files.h"
#include "coexec/Support/Assert.h"
#include "llvm/Support/FileSystem.h"
#include "llvm/Support/MemoryBuffer.h"
#include "llvm/Support/Path.h"
#include "llvm/Support/Signals.h"

using namespace llvm;

namespace coexec {

Expected<std::string> readFile(StringRef Path, uint64_t MaxMebibytes) {
  if (uint64_t Size = 0;
      !sys::fs::file_size(Path, Size) && Size > MaxMebibytes << 20)
    return createFileError(Path,
                           createStringError("it is larger than the limit of " +
                                             Twine(MaxMebibytes) + " MiB"));
  const auto File = MemoryBuffer::getFileOrSTDIN(
      Path, /*IsText=*/false, /*RequiresNullTerminator=*/false);
  if (!File)
    return createFileError(Path, File.getError());
  return (*File)->getBuffer().str();
}

Error writeFile(StringRef Path, StringRef Bytes) {
  return writeToOutput(Path, [&](raw_ostream &OS) {
    OS << Bytes;
    return Error::success();
  });
}

std::string absolutePath(StringRef Path) {
  SmallString<256> Whole(Path);
  if (sys::fs::make_absolute(Whole))
    return Path.str();
  sys::path::remove_dots(Whole);
  return std::string(Whole);
}

std::string pathFrom(StringRef Origin, StringRef Path) {
  if (sys::path::is_absolute(Path))
    return Path.str();
  SmallString<256> Whole(sys::path::parent_path(Origin));
  sys::path::append(Whole, Path);
  return std::string(Whole);
}

std::string programPath() {
  return sys::fs::getMainExecutable("coexec-tune",
                                    reinterpret_cast<void *>(&programPath));
}

Error TemporaryFile::create(StringRef Extension) {
  COEXEC_ASSERT(Path.empty(), "the file has already been created");
  SmallString<128> Name;
  if (const std::error_code Failure =
          sys::fs::createTemporaryFile("coexec", Extension, Name))
    return createFileError("a temporary file", Failure);
  Path = Name.str();
  sys::RemoveFileOnSignal(Path);
  return Error::success();
}

TemporaryFile::~TemporaryFile() {
  if (Path.empty())
    return;
  std::remove(Path.c_str());
  sys::DontRemoveFileOnSignal(Path);
}

} // namespace coexec
