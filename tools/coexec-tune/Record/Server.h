//===- Server.h - Where a recorded program's processes call -----*- C++ -*-===//

#ifndef COEXEC_TOOLS_TUNE_RECORD_SERVER_H
#define COEXEC_TOOLS_TUNE_RECORD_SERVER_H

#include "Ledger.h"
#include <condition_variable>
#include <set>
#include <thread>

namespace coexec::tune {

/// Answers each connection on a thread of its own, and saves the counts as they
/// grow. None of its threads takes a signal.
class RecordServer {
public:
  RecordServer(const RecordOptions &Options, RecordingWriter &Writer)
      : Options(Options), Writer(Writer) {}

  llvm::Error start();
  /// Hangs up on any process that has outlived the program.
  void stop();

  /// The value of record::SocketVariable.
  const std::string &address() const { return Address; }
  Ledger &ledger() { return *Book; }
  uint64_t count(record::FixedCounter Which) const { return Counters[Which]; }

private:
  void acceptAll();
  void answer(record::Connection &Program);

  const RecordOptions &Options;
  RecordingWriter &Writer;
  std::string Address;
  int Listener = -1, SharedMemory = -1;
  const record::Counter *Counters = nullptr;
  std::optional<Ledger> Book;

  std::thread Acceptor;
  std::mutex Lock;
  std::condition_variable Closed;
  std::set<const record::Connection *> Open;
};

} // namespace coexec::tune

#endif // COEXEC_TOOLS_TUNE_RECORD_SERVER_H
