//===- Dispatch.h - The grid and arguments of one launch --------*- C++ -*-===//

#ifndef COEXEC_TUNE_INPUT_DISPATCH_H
#define COEXEC_TUNE_INPUT_DISPATCH_H

#include "coexec/Tune/Input/Elements.h"
#include <vector>

namespace coexec::tune {

/// For all of a launch's buffers together. The worker keeps a copy of each in
/// host memory.
constexpr uint64_t MaxBufferBytes = uint64_t{32} << 30;

/// A scalar, a buffer that the kernel must leave unchanged, or a buffer that is
/// compared with the baseline's.
enum class ArgumentKind { Value, Input, Output };
constexpr auto enumNames(ArgumentKind) {
  return std::array{"value", "input", "output"};
}

/// What a buffer holds before the launch.
enum class Fill { Constant, Random, Index, File };
constexpr auto enumNames(Fill) {
  return std::array{"constant", "random", "index", "file"};
}

/// A scalar, or a pointer to Count elements.
struct Argument {
  std::string Name;
  ArgumentKind Kind = ArgumentKind::Value;
  Element Type = Element::U32;
  uint64_t Count = 0; ///< 0 passes a null pointer.
  Fill Contents = Fill::Constant;
  /// The range of a random fill. Low is also the value of a scalar, or of a
  /// constant fill.
  double Low = 0;
  double High = 0;
  std::string File;
  std::string FileDigest;
  uint64_t Offset = 0; ///< In the kernarg segment.

  uint64_t bufferBytes() const { return Count * sizeOf(Type); }
  /// The size of the scalar or pointer in the kernarg segment.
  unsigned passedBytes() const {
    return Kind == ArgumentKind::Value ? sizeOf(Type) : 8;
  }

  void fields(auto &&Field) {
    Field("name", Name);
    Field("role", Kind);
    Field("type", Type);
    Field("count", Count);
    Field("fill", Contents);
    Field("low", Low);
    Field("high", High);
    Field("file", File);
    Field("file_digest", FileDigest);
    Field("offset", Offset);
  }
};

/// Names a launch in a recording. Its arguments and memory stay there, so that
/// a job or a result holds none of the user's data.
struct RecordingReference {
  std::string Folder; ///< An absolute path.
  std::string Launch; ///< As launchId gives it.

  void fields(auto &&Field) {
    Field("folder", Folder);
    Field("launch", Launch);
  }
};

/// How to launch a kernel at one problem size. A launch file gives most of it.
/// bindArguments adds what only the code object knows: the symbol, StaticLds,
/// ArgumentBytes and the arguments' offsets.
struct Dispatch {
  std::string Symbol;
  std::vector<uint64_t> Grid;  ///< Workgroups along X, Y and Z.
  std::vector<uint64_t> Block; ///< Work-items of each workgroup.
  uint64_t DynamicLds = 0;
  uint64_t StaticLds = 0;
  /// Including the hidden ones that HIP fills in, but 0 if there are no others.
  uint64_t ArgumentBytes = 0;
  std::vector<Argument> Arguments;
  Tolerance MaxError;
  /// If it is set, there are no Arguments.
  std::optional<RecordingReference> Recorded = {};

  /// Visits the path of each input file, and of the recording.
  void forEachPath(auto &&Visit) {
    for (Argument &A : Arguments)
      Visit(A.File);
    if (Recorded)
      Visit(Recorded->Folder);
  }

  void fields(auto &&Field) {
    Field("symbol", Symbol);
    Field("grid", Grid);
    Field("block", Block);
    Field("dynamic_lds", DynamicLds);
    Field("static_lds", StaticLds);
    Field("argument_bytes", ArgumentBytes);
    Field("arguments", Arguments);
    Field("tolerance", MaxError);
    Field("recording", Recorded);
  }
};

} // namespace coexec::tune

#endif // COEXEC_TUNE_INPUT_DISPATCH_H
