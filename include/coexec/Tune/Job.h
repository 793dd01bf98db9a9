//===- Job.h - One experiment, as plain data --------------------*- C++ -*-===//
//
// A job holds all that a worker needs, code included, so that it can be saved
// and replayed on a machine with no compiler.
//
//===----------------------------------------------------------------------===//

#ifndef COEXEC_TUNE_JOB_H
#define COEXEC_TUNE_JOB_H

#include "coexec/Tune/Elements.h"
#include "llvm/Support/Error.h"
#include <vector>

namespace coexec::tune {

constexpr uint64_t MaxBufferBytes = uint64_t{32} << 30; ///< All together.
constexpr uint64_t MaxJobMebibytes = 1024;
constexpr unsigned MinRounds = 12;
constexpr unsigned MaxRounds = 100000;

enum class Role { Value, Input, Output };
constexpr auto enumNames(Role) {
  return std::array{"value", "input", "output"};
}

enum class Fill { Constant, Random, Index, File };
constexpr auto enumNames(Fill) {
  return std::array{"constant", "random", "index", "file"};
}

/// A scalar, or a pointer to Count elements.
struct Argument {
  std::string Name;
  Role Use = Role::Value;
  Element Type = Element::U32;
  uint64_t Count = 0; ///< 0 passes a null pointer.
  Fill Contents = Fill::Constant;
  double Low = 0; ///< Also the value of a scalar or of a constant fill.
  double High = 0;
  std::string File;
  std::string FileDigest;
  uint64_t Offset = 0; ///< In the kernel's argument segment.

  uint64_t bufferBytes() const { return Count * sizeOf(Type); }
  unsigned passedBytes() const { return Use == Role::Value ? sizeOf(Type) : 8; }

  void fields(auto &&Field) {
    Field("name", Name);
    Field("role", Use);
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

/// How to launch a kernel at one size.
struct Dispatch {
  std::string Symbol;
  std::vector<uint64_t> Grid;  ///< Workgroups along X, Y and Z.
  std::vector<uint64_t> Block; ///< Work-items of each.
  uint64_t DynamicLds = 0;
  uint64_t StaticLds = 0;
  uint64_t ArgumentBytes = 0; ///< With the hidden ones that HIP fills in.
  std::vector<Argument> Arguments;
  Tolerance Allowed;

  /// Covers the contents of input files, but not where they are.
  std::string digest() const;

  void fields(auto &&Field) {
    Field("symbol", Symbol);
    Field("grid", Grid);
    Field("block", Block);
    Field("dynamic_lds", DynamicLds);
    Field("static_lds", StaticLds);
    Field("argument_bytes", ArgumentBytes);
    Field("arguments", Arguments);
    Field("tolerance", Allowed);
  }
};

enum class Mode { Latency, Throughput };
constexpr auto enumNames(Mode) { return std::array{"latency", "throughput"}; }

struct Method {
  Mode Timed = Mode::Latency;
  bool Cold = true; ///< Flush the caches before each sample.
  uint64_t Rounds = 48;

  std::string describe() const;

  void fields(auto &&Field) {
    Field("mode", Timed);
    Field("cold", Cold);
    Field("rounds", Rounds);
  }
};

struct Program {
  Program() = default;
  Program(llvm::StringRef Name, llvm::StringRef CodeObject);

  /// HIP takes no length with an image, so it must never see a damaged one.
  llvm::Expected<std::string> codeObject() const;

  std::string Name;
  std::string Base64;
  std::string Digest;

  void fields(auto &&Field) {
    Field("name", Name);
    Field("code", Base64);
    Field("digest", Digest);
  }
};

/// Checks and times the baseline, a second copy of it, and any candidate.
struct Job {
  std::string Gpu;
  Dispatch Launch;
  Method How;
  Program Baseline;
  std::optional<Program> Candidate;

  std::string serialize() const;
  static llvm::Expected<Job> parse(llvm::StringRef Text);

  void fields(auto &&Field) {
    Field("gpu", Gpu);
    Field("launch", Launch);
    Field("method", How);
    Field("baseline", Baseline);
    Field("candidate", Candidate);
  }
};

enum class Outcome {
  Ok,
  CompileError,
  CompileTimeout,
  WrongOutput,
  GuardZone, ///< It wrote outside its buffers.
  Crash,     ///< The worker died.
  Hang,
  GpuError,
  NotRun ///< For a reason that is not the candidate's fault.
};
constexpr auto enumNames(Outcome) {
  return std::array{"ok",           "compile-error", "compile-timeout",
                    "wrong-output", "guard-zone",    "crash",
                    "hang",         "gpu-error",     "not-run"};
}

/// Samples are microseconds for each launch, one from each round.
struct Reply {
  Outcome End = Outcome::Ok;
  std::string Detail = {};
  std::vector<double> Baseline = {};
  std::vector<double> Control = {};
  std::vector<double> Candidate = {};

  std::string serialize() const;
  static llvm::Expected<Reply> parse(llvm::StringRef Text);

  void fields(auto &&Field) {
    Field("outcome", End);
    Field("detail", Detail);
    Field("baseline", Baseline);
    Field("control", Control);
    Field("candidate", Candidate);
  }
};

struct Device {
  int Index = 0;
  std::string Name;
  std::string Target; ///< Such as gfx942:sramecc+:xnack-.
  std::string PciBus;
  int ComputeUnits = 0;
  int LdsBytes = 0;
  int L2Bytes = 0;

  llvm::StringRef gpu() const {
    return llvm::StringRef(Target).split(':').first;
  }
  /// Equal for devices whose timings can stand in for each other.
  std::string kind() const;

  void fields(auto &&Field) {
    Field("index", Index);
    Field("name", Name);
    Field("target", Target);
    Field("pci_bus", PciBus);
    Field("compute_units", ComputeUnits);
    Field("lds_bytes", LdsBytes);
    Field("l2_bytes", L2Bytes);
  }
};

struct Inventory {
  std::string Runtime; ///< HIP's version; empty if it did not load.
  std::vector<Device> Devices;
  std::string Obstacle; ///< Why there are no devices.

  std::string serialize() const;
  static llvm::Expected<Inventory> parse(llvm::StringRef Text);

  void fields(auto &&Field) {
    Field("runtime", Runtime);
    Field("devices", Devices);
    Field("obstacle", Obstacle);
  }
};

/// Lines that a worker sends around its waits for the GPU.
constexpr llvm::StringLiteral GpuBusy = "busy";
constexpr llvm::StringLiteral GpuIdle = "idle";

} // namespace coexec::tune

#endif // COEXEC_TUNE_JOB_H
