//===- RecordingWriter.h - Writes a recording's files -----------*- C++ -*-===//

#ifndef COEXEC_TUNE_RECORDING_RECORDINGWRITER_H
#define COEXEC_TUNE_RECORDING_RECORDINGWRITER_H

#include "coexec/Tune/Recording/Recording.h"
#include "llvm/ADT/StringMap.h"
#include <mutex>

namespace coexec::tune {

/// Any number of threads may use it. Only the owner can read what it writes.
class RecordingWriter {
public:
  /// \p MaxBytes is for all the files of data/ together.
  RecordingWriter(llvm::StringRef Folder, uint64_t MaxBytes)
      : Folder(Folder), MaxBytes(MaxBytes) {}
  RecordingWriter(const RecordingWriter &) = delete;
  RecordingWriter &operator=(const RecordingWriter &) = delete;
  ~RecordingWriter();

  /// Makes an empty recording. The folder must be new or empty, unless it is a
  /// finished recording without kernels, or any recording and \p MayReplace.
  llvm::Error create(bool MayReplace = false);

  /// Stores \p Bytes unless they are there already, and returns their digest.
  llvm::Expected<std::string> add(llvm::StringRef Bytes);
  /// Undoes one add(). The file goes with its last use.
  void release(llvm::StringRef Digest);
  /// Call it after adding what \p Index names, and before releasing what the
  /// last one did.
  llvm::Error commit(const RecordingIndex &Index);

  uint64_t storedBytes() const;
  uint64_t maxBytes() const { return MaxBytes; }

private:
  struct Stored {
    uint64_t Bytes = 0;
    uint64_t Uses = 0;
  };

  std::string pathOf(llvm::StringRef Digest) const;

  const std::string Folder;
  const uint64_t MaxBytes;
  int FolderLock = -1; ///< Keeps other recorders out.
  mutable std::mutex Lock;
  llvm::StringMap<Stored> Files;
  uint64_t StoredBytes = 0;
};

} // namespace coexec::tune

#endif // COEXEC_TUNE_RECORDING_RECORDINGWRITER_H
