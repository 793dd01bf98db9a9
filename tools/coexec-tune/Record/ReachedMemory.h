//===- ReachedMemory.h - Stores what a launch can reach ---------*- C++ -*-===//
//
// Nothing says which words are pointers. As a conservative garbage collector
// does, we take each word whose value lies in an allocation for one, starting
// from the arguments and the variables. No word is ever changed, so a number
// that looks like an address only costs space.
//
//===----------------------------------------------------------------------===//

#ifndef COEXEC_TOOLS_TUNE_RECORD_REACHEDMEMORY_H
#define COEXEC_TOOLS_TUNE_RECORD_REACHEDMEMORY_H

#include "ProgramCode.h"
#include "coexec/Tune/Recording/Protocol.h"
#include "coexec/Tune/Recording/RecordingWriter.h"

namespace coexec::tune {

/// Files of the recording, which stay unless they are released.
class HeldData {
public:
  explicit HeldData(RecordingWriter &Writer) : Writer(Writer) {}

  llvm::Expected<std::string> add(llvm::StringRef Bytes);
  void release();

private:
  RecordingWriter &Writer;
  std::vector<std::string> Digests;
};

/// Reads from \p Program what \p Launch, with its arguments, reaches, and fills
/// in its memory and caveats. It holds one piece in memory at a time.
llvm::Error storeReachedMemory(record::Connection &Program,
                               const ProgramCode &Code,
                               llvm::ArrayRef<RecordedParameter> Parameters,
                               uint64_t MaxBytes, HeldData &Into,
                               RecordedLaunch &Launch);

/// Such as "12 KiB" or "1.5 GiB".
std::string describeBytes(uint64_t Bytes);

} // namespace coexec::tune

#endif // COEXEC_TOOLS_TUNE_RECORD_REACHEDMEMORY_H
