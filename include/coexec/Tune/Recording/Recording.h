//===- Recording.h - The launches that a program made -----------*- C++ -*-===//
//
// A recording is a folder:
//
//   recording.json   the kernels and their launches, with a checksum
//   data/DIGEST      pieces of memory, lists of those pieces, and code objects
//
// Each file of data/ is named by its digest, so equal pieces are stored once,
// and every byte that is read has been checked. recording.json is replaced
// whole, and names only data that has been written.
//
//===----------------------------------------------------------------------===//

#ifndef COEXEC_TUNE_RECORDING_RECORDING_H
#define COEXEC_TUNE_RECORDING_RECORDING_H

#include "coexec/Support/Serialize.h"
#include <vector>

namespace coexec::tune {

using coexec::fromJSON;
using coexec::toJSON;

/// Memory is stored, and read, in pieces of this size.
constexpr uint64_t PieceBytes = uint64_t{4} << 20;
/// For recording.json, a launch's list of pieces, and a code object.
constexpr uint64_t MaxRecordedFileMebibytes = 256;

constexpr llvm::StringLiteral RecordingIndexName = "recording.json";
constexpr llvm::StringLiteral RecordingDataName = "data";

/// Host is pinned memory. A variable is `__device__` or `__constant__`.
enum class MemoryKind { Device, Managed, Host, Variable };
constexpr auto enumNames(MemoryKind) {
  return std::array{"device", "managed", "host", "variable"};
}

/// A whole allocation or variable, as it was just before a launch.
struct RecordedBuffer {
  MemoryKind Kind = MemoryKind::Device;
  uint64_t Address = 0; ///< As the GPU saw it.
  uint64_t Bytes = 0;
  std::string Symbol; ///< Of a variable, in the kernel's code object.
  /// Whether an argument or a word of another buffer points into it. Only a
  /// variable can be recorded without that.
  bool IsPointedTo = true;
  /// Whether one of its aligned words is an address in a buffer of the launch.
  bool HoldsPointers = false;
  /// A digest for each PieceBytes. The last piece may be shorter.
  std::vector<std::string> Pieces;

  void fields(auto &&Field) {
    Field("kind", Kind);
    Field("address", Address);
    Field("bytes", Bytes);
    Field("symbol", Symbol);
    Field("pointed_to", IsPointedTo);
    Field("holds_pointers", HoldsPointers);
    Field("pieces", Pieces);
  }
};

/// The launch that stands for one shape: a grid, a block, a size of LDS, and
/// the arguments other than pointers.
struct RecordedLaunch {
  uint64_t Count = 0; ///< How often the program launched this shape.
  /// Work-items along X, Y and Z. After hipExtModuleLaunchKernel they need not
  /// be a multiple of the block.
  std::vector<uint64_t> Items;
  std::vector<uint64_t> Block;
  uint64_t DynamicLds = 0;
  bool IsCooperative = false;
  /// The kernarg segment up to the hidden arguments, in hexadecimal.
  std::string Arguments;
  /// The digest of its list of buffers. It is empty if they could not be
  /// recorded, and the last caveat then says why.
  std::string Memory;
  uint64_t MemoryBytes = 0; ///< Of those buffers together.
  /// Each names something that the kernel may use, but that was not recorded.
  std::vector<std::string> Caveats;

  /// Workgroups along X, Y and Z.
  std::vector<uint64_t> grid() const;
  std::string argumentBytes() const;

  void fields(auto &&Field) {
    Field("count", Count);
    Field("items", Items);
    Field("block", Block);
    Field("dynamic_lds", DynamicLds);
    Field("cooperative", IsCooperative);
    Field("arguments", Arguments);
    Field("memory", Memory);
    Field("memory_bytes", MemoryBytes);
    Field("caveats", Caveats);
  }
};

struct RecordedParameter {
  uint64_t Offset = 0;
  uint64_t Bytes = 0;
  bool IsPointer = false;

  bool operator==(const RecordedParameter &) const = default;
  void fields(auto &&Field) {
    Field("offset", Offset);
    Field("bytes", Bytes);
    Field("pointer", IsPointer);
  }
};

/// Launches that were not recorded, all for one reason.
struct Omission {
  std::string Reason;
  uint64_t Count = 0;

  void fields(auto &&Field) {
    Field("reason", Reason);
    Field("count", Count);
  }
};

/// Two kernels may have one symbol, if their code objects or targets differ.
struct RecordedKernel {
  std::string Symbol;
  std::string Target; ///< Of the device, such as gfx942:sramecc+:xnack-.
  std::string Origin; ///< The program, library or file that held it, if any.
  /// The digest of the code object that ran, or empty if that was too large.
  std::string CodeObject;
  std::string Code; ///< The digest of the bytes of its function's symbol.
  std::vector<RecordedParameter> Parameters; ///< Without the hidden ones.
  uint64_t Count = 0; ///< Of all its launches, in every process and shape.
  /// Of those launches too. A block's size is the product of its extents.
  uint64_t LeastLds = 0, MostLds = 0, LeastBlock = 0, MostBlock = 0;
  std::vector<RecordedLaunch> Launches; ///< There may be none.
  std::vector<Omission> Omissions;

  void fields(auto &&Field) {
    Field("symbol", Symbol);
    Field("target", Target);
    Field("origin", Origin);
    Field("code_object", CodeObject);
    Field("code", Code);
    Field("parameters", Parameters);
    Field("count", Count);
    Field("least_lds", LeastLds);
    Field("most_lds", MostLds);
    Field("least_block", LeastBlock);
    Field("most_block", MostBlock);
    Field("launches", Launches);
    Field("omissions", Omissions);
  }
};

/// What recording.json holds.
struct RecordingIndex {
  std::vector<std::string> Command;
  /// False if the recorder was killed. The counts may then be a little low.
  bool IsComplete = false;
  std::vector<RecordedKernel> Kernels;
  std::vector<Omission> Omissions; ///< Those that are of no known kernel.

  std::string serialize() const;
  /// Checks the checksum, and that each launch is one that HIP could make.
  static llvm::Expected<RecordingIndex> parse(llvm::StringRef Text);

  void fields(auto &&Field) {
    Field("command", Command);
    Field("complete", IsComplete);
    Field("kernels", Kernels);
    Field("omissions", Omissions);
  }
};

/// Checks that the buffers are in the order of their addresses, do not overlap,
/// and have as many pieces as their sizes need.
llvm::Expected<std::vector<RecordedBuffer>>
parseRecordedBuffers(llvm::StringRef Text);

/// Reads a recording, on any number of threads. It keeps nothing but its path.
/// Each error is one line, which names the recording.
class Recording {
public:
  explicit Recording(llvm::StringRef Folder) : Folder(Folder) {}

  /// Whether \p Path is a folder with a recording.json.
  static bool isAt(llvm::StringRef Path);

  llvm::Expected<RecordingIndex> index() const;
  /// \p Memory is a launch's. The buffers are in the order of their addresses.
  llvm::Expected<std::vector<RecordedBuffer>>
  buffers(llvm::StringRef Memory) const;
  /// The bytes of \p Buffer from Index * PieceBytes on.
  llvm::Expected<std::string> piece(const RecordedBuffer &Buffer,
                                    size_t Index) const;
  /// Any file of data/, such as a kernel's code object.
  llvm::Expected<std::string> data(llvm::StringRef Digest) const;

private:
  llvm::Error damaged(const llvm::Twine &How) const;

  std::string Folder;
};

} // namespace coexec::tune

#endif // COEXEC_TUNE_RECORDING_RECORDING_H
