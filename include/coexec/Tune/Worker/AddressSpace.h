//===- AddressSpace.h - Places recorded buffers on a GPU --------*- C++ -*-===//
//
// Buffers go back to their recorded addresses, so that every pointer keeps its
// meaning. Neighbours share a span, and whatever lies between them is a guard
// zone:
//
//   | cb cb | buffer | cb | buffer | cb cb cb |     | cb cb | buffer | cb cb |
//
// HIP takes an address only as a hint. Where it gives another, each span moves
// as a whole, and the arguments follow it. A word in memory cannot, since
// nothing says for certain that it is a pointer. So memory that may hold one
// stays where it was, or is not replayed.
//
//===----------------------------------------------------------------------===//

#ifndef COEXEC_TUNE_WORKER_ADDRESSSPACE_H
#define COEXEC_TUNE_WORKER_ADDRESSSPACE_H

#include "coexec/Tune/Recording/Recording.h"
#include "coexec/Tune/Worker/GpuSession.h"

namespace coexec::tune {

class AddressSpace {
public:
  explicit AddressSpace(GpuSession &Gpu) : Gpu(Gpu) {}

  /// Makes room for those of \p Buffers that are pointed to, and fills the
  /// guard zones.
  void create(llvm::ArrayRef<RecordedBuffer> Buffers);

  /// Where a recorded address is now. One that is in no span is unchanged.
  uint64_t translate(uint64_t Recorded) const;
  /// Translates each pointer among a launch's arguments.
  std::string translateArguments(std::string Arguments) const;

  /// The recorded address of the first byte of a guard zone that has changed.
  std::optional<uint64_t> findStrayWrite();

private:
  struct Span {
    AddressRange Recorded;
    uint64_t Start = 0; ///< Where it is now.
  };

  GpuSession &Gpu;
  std::vector<Span> Spans;
  std::vector<AddressRange> GuardZones; ///< As recorded.
};

} // namespace coexec::tune

#endif // COEXEC_TUNE_WORKER_ADDRESSSPACE_H
