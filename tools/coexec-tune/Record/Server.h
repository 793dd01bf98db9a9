//===- Server.h - Where a recorded program's processes call -----*- C++ -*-===//

#ifndef COEXEC_TOOLS_TUNE_RECORD_SERVER_H
#define COEXEC_TOOLS_TUNE_RECORD_SERVER_H

#include "Ledger.h"
#include <condition_variable>
#include <set>

namespace coexec::tune {

/// Answers each connection on a thread of its own, and saves the counts as they
/// grow.
class RecordServer {
public:
  RecordServer(const RecordOptions &Options, RecordingWriter &Writer)
      : Options(Options), Writer(Writer) {}

  llvm::Error listen();
  /// Serves until the pipe \p Lifeline is closed, and then hangs up on any
  /// process that has outlived the program.
  void serve(int Lifeline);
  /// For a process that leaves the serving to its child. Once that has gone,
  /// connections are refused instead of waiting.
  void stopListening() const { close(Listener); }

  /// The value of record::SocketVariable.
  const std::string &address() const { return Address; }
  Ledger &ledger() { return *Book; }
  uint64_t count(record::FixedCounter Which) const { return Counters[Which]; }

private:
  void accept();
  void answer(record::Connection &Program);

  const RecordOptions &Options;
  RecordingWriter &Writer;
  std::string Address;
  int Listener = -1;
  record::SharedMemory Shared{record::MaxCounters * sizeof(record::Counter)};
  const record::Counter *Counters = nullptr;
  std::optional<Ledger> Book;

  std::mutex Lock;
  std::condition_variable Closed;
  std::set<const record::Connection *> Open;
};

} // namespace coexec::tune

#endif // COEXEC_TOOLS_TUNE_RECORD_SERVER_H
