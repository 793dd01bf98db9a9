//===- RestoredMemory.h - The memory of a recorded launch -------*- C++ -*-===//
//
// A recording does not say which bytes are inputs or outputs, or what types
// they have. So every buffer is compared, bit for bit. The host holds one piece
// of a buffer at a time, and only the digests of the rest.
//
// A kernel may update its memory in place, and even walk out of it if it is run
// on its own results. So each piece that a launch has been seen to change is
// put back before every other launch.
//
// With atomics, the baseline's results may differ from one run to the next. A
// buffer where they do says nothing of a candidate, and is left out. Before a
// candidate is blamed, the baseline gets more runs in which to show that.
//
//===----------------------------------------------------------------------===//

#ifndef COEXEC_TUNE_WORKER_RESTOREDMEMORY_H
#define COEXEC_TUNE_WORKER_RESTOREDMEMORY_H

#include "coexec/Tune/Worker/AddressSpace.h"
#include "coexec/Tune/Worker/LaunchMemory.h"
#include <map>
#include <set>

namespace coexec::tune {

class RestoredMemory : public LaunchMemory {
public:
  RestoredMemory(GpuSession &Gpu, const RecordingReference &Reference)
      : Gpu(Gpu), Source(Reference.Folder), Reference(Reference), Space(Gpu) {}

  void create() override;
  void record(hip::Function Kernel) override;
  void repeat(hip::Function Kernel) override;
  void verify(hip::Function Kernel) override;
  bool allowsBatches() const override { return false; }
  void reset(hip::Function Kernel) override;
  std::optional<std::string> uncompared() const override;

private:
  struct Piece {
    const RecordedBuffer *Buffer;
    size_t Index;
    /// Each code object has its own copy of a variable.
    bool IsInCodeObject;
    std::string Expected = {}; ///< The digest of what the baseline left.
    bool IsWritten = false;
    char *Saved =
        nullptr; ///< The recorded bytes, if the GPU has room for them.

    uint64_t offset() const { return Index * PieceBytes; }
    uint64_t bytes() const {
      return std::min(PieceBytes, Buffer->Bytes - offset());
    }
  };

  llvm::Error readLaunch();
  void addPieces(const RecordedBuffer &Buffer, bool IsInCodeObject);
  void addVariable(const RecordedBuffer &Buffer);
  char *locate(const Piece &P, hip::Function Kernel);
  void upload(const Piece &P, char *To);
  std::vector<std::string> run(hip::Function Kernel);
  void checkGuards();
  std::string describe(const RecordedBuffer &Buffer) const;

  GpuSession &Gpu;
  Recording Source;
  const RecordingReference &Reference;
  std::string Symbol; ///< The kernel's, as it was recorded.
  std::vector<RecordedParameter> Parameters;
  RecordedLaunch Launch;
  std::vector<RecordedBuffer> Buffers;
  AddressSpace Space;
  std::vector<Piece> Pieces;
  hip::Function Baseline = nullptr;
  /// What the code objects call each recorded variable that they have.
  std::map<const RecordedBuffer *, std::string> Variables;
  std::set<hip::Function> WithVariablesSet;
  std::set<const RecordedBuffer *> Varying;
};

} // namespace coexec::tune

#endif // COEXEC_TUNE_WORKER_RESTOREDMEMORY_H
