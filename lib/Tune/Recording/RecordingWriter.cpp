//===- RecordingWriter.cpp - Writes a recording's files -------------------===//

#include "coexec/Tune/Recording/RecordingWriter.h"
#include "coexec/Support/Assert.h"
#include "coexec/Support/Digest.h"
#include "coexec/Support/System/Files.h"
#include "llvm/Support/FileSystem.h"
#include <fcntl.h>
#include <filesystem>
#include <sys/file.h>
#include <unistd.h>

using namespace llvm;

namespace coexec::tune {
namespace {

/// Unlike writeFile, it does not wait for the disk. No index names the file
/// until it is whole, and its digest shows what a loss of power did to it.
std::error_code writePrivateFile(const std::string &Path, StringRef Bytes) {
  int Descriptor = -1;
  if (const std::error_code Failure = sys::fs::openFileForWrite(
          Path, Descriptor, sys::fs::CD_CreateAlways, sys::fs::OF_None,
          sys::fs::owner_read | sys::fs::owner_write))
    return Failure;
  raw_fd_ostream OS(Descriptor, /*shouldClose=*/true, /*unbuffered=*/true);
  OS << Bytes;
  OS.close();
  const std::error_code Failure = OS.error();
  OS.clear_error();
  if (Failure)
    std::remove(Path.c_str());
  return Failure;
}

} // namespace

RecordingWriter::~RecordingWriter() {
  if (FolderLock >= 0)
    close(FolderLock);
}

Error RecordingWriter::create(bool MayReplace) {
  const auto Refuse = [&](const Twine &Why) {
    return createStringError("cannot record in '" + Folder + "': " + Why);
  };
  const std::string Data = (Folder + "/" + RecordingDataName).str();
  std::error_code Failure = sys::fs::create_directories(
      Folder, /*IgnoreExisting=*/true, sys::fs::owner_all);
  if (Failure)
    return Refuse(Failure.message());
  FolderLock = open(Folder.c_str(), O_RDONLY | O_DIRECTORY | O_CLOEXEC);
  if (FolderLock < 0)
    return Refuse(errnoAsErrorCode().message());
  // A file system without locks gives another error.
  if (flock(FolderLock, LOCK_EX | LOCK_NB) != 0 && errno == EWOULDBLOCK)
    return Refuse("another recorder is using it");

  if (!std::filesystem::is_empty(Folder, Failure)) {
    const auto Old = expectedToOptional(Recording(Folder).index());
    if (!Old)
      return Refuse("it is not empty, and is not a readable recording");
    // A program that failed to start leaves one without kernels.
    if (!MayReplace && (!Old->Kernels.empty() || !Old->IsComplete))
      return Refuse("it holds a recording; give --overwrite to replace that");
  }
  Failure = sys::fs::setPermissions(Folder, sys::fs::owner_all);
  if (Failure)
    return Refuse("it cannot be made private: " + Failure.message());
  // Each later index takes the permissions of this one.
  Failure = writePrivateFile((Folder + "/" + RecordingIndexName).str(),
                             RecordingIndex().serialize());
  if (!Failure)
    std::filesystem::remove_all(Data, Failure);
  if (!Failure)
    Failure = sys::fs::create_directory(Data, /*IgnoreExisting=*/false,
                                        sys::fs::owner_all);
  return Failure ? Refuse(Failure.message()) : Error::success();
}

std::string RecordingWriter::pathOf(StringRef Digest) const {
  return (Folder + "/" + RecordingDataName + "/" + Digest).str();
}

Expected<std::string> RecordingWriter::add(StringRef Bytes) {
  std::string Digest = digestOf(Bytes);
  const std::lock_guard Held(Lock);
  if (!Files.contains(Digest)) {
    if (Bytes.size() > MaxRecordedFileMebibytes << 20)
      return createStringError("a file of the recording would exceed " +
                               Twine(MaxRecordedFileMebibytes) + " MiB");
    if (Bytes.size() > MaxBytes - StoredBytes)
      return createStringError("the recording would exceed --limit");
    if (const std::error_code Failure = writePrivateFile(pathOf(Digest), Bytes))
      return createStringError("the recording cannot be written: " +
                               Failure.message());
    Files[Digest].Bytes = Bytes.size();
    StoredBytes += Bytes.size();
  }
  ++Files[Digest].Uses;
  return Digest;
}

void RecordingWriter::release(StringRef Digest) {
  const std::lock_guard Held(Lock);
  const auto Found = Files.find(Digest);
  COEXEC_ASSERT(Found != Files.end(), "it was never added");
  if (--Found->second.Uses != 0)
    return;
  std::remove(pathOf(Digest).c_str());
  StoredBytes -= Found->second.Bytes;
  Files.erase(Found);
}

Error RecordingWriter::commit(const RecordingIndex &Index) {
  return writeFile((Folder + "/" + RecordingIndexName).str(),
                   Index.serialize());
}

uint64_t RecordingWriter::storedBytes() const {
  const std::lock_guard Held(Lock);
  return StoredBytes;
}

} // namespace coexec::tune
