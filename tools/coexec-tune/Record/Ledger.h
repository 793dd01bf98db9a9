//===- Ledger.h - The kernels and shapes of all processes -------*- C++ -*-===//
//
// The first shapes of a kernel are kept until its places are full. Those are
// often a program's warm-up, so a later shape takes the place of the lightest
// once it weighs more than twice as much. A shape's weight is the work-items of
// all its launches so far.
//
//===----------------------------------------------------------------------===//

#ifndef COEXEC_TOOLS_TUNE_RECORD_LEDGER_H
#define COEXEC_TOOLS_TUNE_RECORD_LEDGER_H

#include "ReachedMemory.h"
#include <deque>

namespace coexec::tune {

struct RecordOptions {
  std::vector<std::string> Command;
  std::vector<std::string> KernelNames; ///< Empty for all.
  unsigned Shapes = 0;
  uint64_t WaitSeconds = 0;
};

/// Answers the requests of Protocol.h, on any number of threads.
class Ledger {
public:
  Ledger(const RecordOptions &Options, RecordingWriter &Writer,
         const record::Counter *Counters)
      : Options(Options), Writer(Writer), Counters(Counters) {}

  void answerImage(record::Connection &Program);
  void answerKernel(record::Connection &Program);
  void answerShape(record::Connection &Program);

  RecordingIndex index(bool IsComplete);
  /// Writes the index, unless it is as it was.
  llvm::Error save(bool IsComplete = false);

private:
  struct Image {
    std::string Target, Origin;
    std::shared_ptr<const ProgramCode> Code; ///< Null after a failure.
    std::string Failure;
    std::string Digest = {}; ///< Once it is stored.
  };

  struct Shape {
    RecordedLaunch Launch;
    uint64_t Counter = 0;
    bool IsKept = false; ///< It is in the index, with or without memory.
    bool IsBeingRead = false;
    bool HasFailed = false;
    std::string Obstacle; ///< Why it has no memory.
    std::unique_ptr<HeldData> Data;
  };

  struct Kernel {
    Image *In = nullptr;
    RecordedKernel Record; ///< Without what its shapes give.
    std::map<std::pair<record::Geometry, uint64_t>, Shape> Shapes;
    unsigned Failures = 0;
  };

  // All these need the lock.
  uint64_t takeCounter();
  uint64_t counterFor(const llvm::Twine &Reason);
  record::KernelPlan plan(Image &In, const std::string &Symbol, bool IsMatrix);
  record::ShapePlan::Choice choose(Kernel &K, Shape &S,
                                   const record::ShapeRequest &Asked);
  double weightOf(const Shape &S, uint64_t Extra = 0) const;
  Shape *lightestIfFull(Kernel &K) const;
  std::unique_ptr<HeldData> keep(Kernel &K, Shape &S);
  RecordedKernel describe(const Kernel &K) const;

  const RecordOptions &Options;
  RecordingWriter &Writer;
  const record::Counter *Counters;

  std::mutex Lock;
  std::deque<Image> Images;
  llvm::StringMap<uint64_t> ImageNumbers; ///< By digest and target.
  std::deque<Kernel> Kernels;
  std::map<std::pair<const Image *, std::string>, record::KernelPlan> Plans;
  std::map<std::string, uint64_t> Reasons; ///< Each has a counter.
  uint64_t NextCounter = record::FixedCounters;

  std::mutex SaveLock; ///< So that an older index never replaces a newer.
  std::string Saved;
};

} // namespace coexec::tune

#endif // COEXEC_TOOLS_TUNE_RECORD_LEDGER_H
