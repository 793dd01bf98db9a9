//===- Files.cpp - Whole files, and paths ---------------------------------===//

#include "coexec/Support/System/Files.h"
#include "coexec/Support/Assert.h"
#include "llvm/Support/FileSystem.h"
#include "llvm/Support/Path.h"
#include "llvm/Support/Signals.h"
#include <filesystem>
#include <unistd.h>

using namespace llvm;

namespace coexec {
namespace {

using Writer = function_ref<void(raw_ostream &)>;
using Limit = function_ref<uint64_t(StringRef)>;

Error checkSize(uint64_t Bytes, uint64_t MaxMebibytes) {
  if (Bytes <= MaxMebibytes << 20)
    return Error::success();
  return createStringError("it is larger than the limit of " +
                           Twine(MaxMebibytes) + " MiB");
}

/// A stream that is destroyed with its error still set aborts the program.
Error flush(raw_fd_ostream &OS) {
  OS.flush();
  const std::error_code Failure = OS.error();
  OS.clear_error();
  return errorCodeToError(Failure);
}

Error writeTo(int Descriptor, Writer Write) {
  raw_fd_ostream OS(Descriptor, /*shouldClose=*/false);
  Write(OS);
  return flush(OS);
}

/// Reads until \p Bytes has \p Size of them, or the file ends.
Error readUpTo(int Descriptor, size_t Size, std::string &Bytes) {
  char Chunk[1 << 16];
  for (size_t Got = 1; Got != 0 && Bytes.size() < Size;) {
    if (Error E = sys::fs::readNativeFile(Descriptor, Chunk).moveInto(Got))
      return E;
    Bytes.append(Chunk, Got);
  }
  return Error::success();
}

/// A long stream goes through a temporary file, so that an endless one meets
/// its limit before it has used up the memory.
Expected<FileContents> readStream(int Descriptor, StringRef Name,
                                  std::string Bytes, uint64_t MaxMebibytes) {
  constexpr size_t MostInMemory = 64 << 20;
  const size_t Enough = std::min(MostInMemory, MaxMebibytes << 20) + 1;
  if (Error E = readUpTo(Descriptor, Enough, Bytes))
    return E;
  if (Error E = checkSize(Bytes.size(), MaxMebibytes))
    return E;
  if (Bytes.size() < Enough)
    return MemoryBuffer::getMemBufferCopy(Bytes, Name);
  TemporaryFile Spool;
  if (Error E = Spool.create("input"))
    return E;
  std::error_code Failure;
  raw_fd_ostream OS(Spool.path(), Failure);
  if (Failure)
    return createFileError(Spool.path(), Failure);
  while (!Bytes.empty()) {
    OS << std::exchange(Bytes, "");
    if (Error E = flush(OS))
      return createFileError(Spool.path(), std::move(E));
    if (Error E = joinErrors(checkSize(OS.tell(), MaxMebibytes),
                             readUpTo(Descriptor, 1, Bytes)))
      return E;
  }
  return errorOrToExpected(MemoryBuffer::getFile(Spool.path()));
}

Expected<FileContents> readOpenFile(int Descriptor, StringRef Name,
                                    Limit MaxMebibytes) {
  constexpr size_t LongestSignature = 64;
  std::string Start;
  if (Error E = readUpTo(Descriptor, LongestSignature, Start))
    return E;
  sys::fs::file_status Status;
  // Standard input may have been read in part, and /proc states no sizes.
  if (Name == "-" || sys::fs::status(Descriptor, Status) ||
      !sys::fs::is_regular_file(Status) || Status.getSize() == 0)
    return readStream(Descriptor, Name, Start, MaxMebibytes(Start));
  if (Error E = checkSize(Status.getSize(), MaxMebibytes(Start)))
    return E;
  return errorOrToExpected(
      MemoryBuffer::getOpenFile(Descriptor, Name, Status.getSize()));
}

Error replaceFile(StringRef Path, Writer Write) {
  Expected<sys::fs::TempFile> New =
      sys::fs::TempFile::create(pathFrom(Path, ".coexec-%%%%%%%%"));
  if (!New)
    return New.takeError();
  // Some file systems have no permissions to copy, which is no reason to fail.
  if (const ErrorOr<sys::fs::perms> Old = sys::fs::getPermissions(Path))
    std::ignore = sys::fs::setPermissions(New->FD, *Old);
  Error Failure = writeTo(New->FD, Write);
  // A network file system reports a full disk only now.
  if (!Failure && fsync(New->FD) != 0 && errno != EINVAL)
    Failure = errorCodeToError(errnoAsErrorCode());
  return Failure ? joinErrors(std::move(Failure), New->discard())
                 : New->keep(Path);
}

/// A link may name a file that does not exist yet.
std::string targetOf(StringRef Path) {
  constexpr unsigned MostLinks = 40;
  std::string Target = Path.str();
  std::error_code Failure;
  for (unsigned Links = 0; Links < MostLinks; ++Links) {
    const std::string Next = std::filesystem::read_symlink(Target, Failure);
    if (Failure)
      break;
    Target = pathFrom(Target, Next);
  }
  return Target;
}

/// For a stream, which has no old contents to replace.
Error writeInPlace(StringRef Path, Writer Write) {
  int Descriptor = -1;
  if (const std::error_code Failure = sys::fs::openFileForWrite(
          Path, Descriptor, sys::fs::CD_OpenExisting, sys::fs::OF_Append))
    return errorCodeToError(Failure);
  Error Failure = writeTo(Descriptor, Write);
  close(Descriptor);
  return Failure;
}

} // namespace

Expected<FileContents> openFile(StringRef Path, Limit MaxMebibytes) {
  if (Path == "-")
    return readOpenFile(STDIN_FILENO, Path, MaxMebibytes);
  int Descriptor = -1;
  if (const std::error_code Failure =
          sys::fs::openFileForRead(Path, Descriptor))
    return errorCodeToError(Failure);
  Expected<FileContents> File = readOpenFile(Descriptor, Path, MaxMebibytes);
  close(Descriptor);
  return File;
}

Expected<FileContents> openFile(StringRef Path, uint64_t MaxMebibytes) {
  return openFile(Path, [&](StringRef) { return MaxMebibytes; });
}

Expected<std::string> readFile(StringRef Path, uint64_t MaxMebibytes) {
  Expected<FileContents> File = openFile(Path, MaxMebibytes);
  if (!File)
    return createFileError(Path, File.takeError());
  return (*File)->getBuffer().str();
}

bool isStream(StringRef Path) {
  return is_contained({"/dev/stdout", "/dev/stderr"}, Path) ||
         Path.starts_with("/dev/fd/") || Path.starts_with("/proc/self/fd/") ||
         (sys::fs::exists(Path) && !sys::fs::is_regular_file(Path));
}

Error writeFileWith(StringRef Path, Writer Write) {
  if (Path == "-") {
    Write(outs());
    return flushStandardOutput();
  }
  if (Error E = isStream(Path) ? writeInPlace(Path, Write)
                               : replaceFile(targetOf(Path), Write))
    return createFileError(Path, std::move(E));
  return Error::success();
}

Error writeFile(StringRef Path, StringRef Bytes) {
  return writeFileWith(Path, [&](raw_ostream &OS) { OS << Bytes; });
}

Error flushStandardOutput() {
  if (Error E = flush(outs()))
    return createFileError("<stdout>", std::move(E));
  return Error::success();
}

std::string extensionOf(StringRef Path) {
  return sys::path::extension(Path).lower();
}

std::string realPath(StringRef Path) {
  SmallString<256> Real;
  return sys::fs::real_path(Path, Real) ? Path.str() : std::string(Real);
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

Error TemporaryFile::create(StringRef Extension, StringRef Contents) {
  COEXEC_ASSERT(Path.empty(), "the file has already been created");
  SmallString<128> Name;
  if (const std::error_code Failure =
          sys::fs::createTemporaryFile("coexec", Extension, Name))
    return createFileError("a temporary file", Failure);
  Path = Name.str();
  sys::RemoveFileOnSignal(Path);
  return Contents.empty()
             ? Error::success()
             : writeInPlace(Path, [&](raw_ostream &OS) { OS << Contents; });
}

TemporaryFile::~TemporaryFile() {
  if (Path.empty())
    return;
  std::remove(Path.c_str());
  sys::DontRemoveFileOnSignal(Path);
}

} // namespace coexec
