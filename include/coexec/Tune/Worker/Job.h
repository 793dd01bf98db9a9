//===- Job.h - What the tuner and its worker exchange -----------*- C++ -*-===//
//
// A job holds all that a worker needs, code included, so that it can be saved
// and replayed on a machine with no compiler. Each message is one line:
//
//   tuner -> worker   a Job, as JSON
//   worker -> tuner   "busy" before each wait for the GPU, and "idle" after it
//   worker -> tuner   a JobReply, as JSON
//
//===----------------------------------------------------------------------===//

#ifndef COEXEC_TUNE_WORKER_JOB_H
#define COEXEC_TUNE_WORKER_JOB_H

#include "coexec/Tune/Input/Dispatch.h"
#include "llvm/Support/Error.h"
#include <vector>

namespace coexec::tune {

/// Far above two code objects, so that a wrong file fails quickly.
constexpr uint64_t MaxJobMebibytes = 1024;
/// Two passes through the six orders of baseline, control and candidate. A 99%
/// interval needs at least eight samples.
constexpr unsigned MinRounds = 12;
/// Keeps a stored result to a few megabytes.
constexpr unsigned MaxRounds = 100000;

/// Whether a sample is one launch, or the mean of launches back to back.
enum class TimingMode { Latency, Throughput };
constexpr auto enumNames(TimingMode) {
  return std::array{"latency", "throughput"};
}

struct TimingMethod {
  TimingMode Mode = TimingMode::Latency;
  bool Cold = true; ///< Flush the caches before each sample.
  /// A multiple of six, so that all orders of the builds are equally frequent.
  uint64_t Rounds = 48;

  std::string describe() const;

  void fields(auto &&Field) {
    Field("mode", Mode);
    Field("cold", Cold);
    Field("rounds", Rounds);
  }
};

/// One candidate's code object, in a form that JSON can hold.
struct KernelImage {
  KernelImage() = default;
  KernelImage(llvm::StringRef Name, llvm::StringRef CodeObject);

  /// Checks the digest. HIP takes no length with an image, so it would read
  /// past the end of a damaged one.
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
  TimingMethod Timing;
  KernelImage Baseline;
  std::optional<KernelImage> Candidate;
  /// For a kernel that measures itself. Nothing is checked or timed: after a
  /// warm-up on buffers of zeros, the reply has what one launch wrote.
  std::optional<bool> ReadsBack = {};

  std::string serialize() const;
  static llvm::Expected<Job> parse(llvm::StringRef Text);

  void fields(auto &&Field) {
    Field("gpu", Gpu);
    Field("launch", Launch);
    Field("method", Timing);
    Field("baseline", Baseline);
    Field("candidate", Candidate);
    Field("read_back", ReadsBack);
  }
};

/// How a compile or a timing ended. Files call it "outcome".
enum class JobStatus {
  Ok,
  CompileError,
  CompileTimeout,
  WrongOutput,
  GuardZone, ///< The kernel wrote outside its buffers.
  Crash,     ///< The worker died.
  Hang,
  GpuError,
  NotRun ///< For a reason that is not the candidate's fault.
};
constexpr auto enumNames(JobStatus) {
  return std::array{"ok",           "compile-error", "compile-timeout",
                    "wrong-output", "guard-zone",    "crash",
                    "hang",         "gpu-error",     "not-run"};
}

/// Each list has one sample for each round, in microseconds per launch. The
/// control is a second copy of the baseline.
struct JobReply {
  JobStatus Status = JobStatus::Ok;
  std::string Detail = {};
  std::vector<double> Baseline = {};
  std::vector<double> Control = {};
  std::vector<double> Candidate = {};
  /// Why a wrong candidate might have passed the check, if it might.
  std::optional<std::string> Uncompared = {};
  /// Of a job that reads back: its last output, in hexadecimal.
  std::optional<std::string> Output = {};

  void fields(auto &&Field) {
    Field("outcome", Status);
    Field("detail", Detail);
    Field("baseline", Baseline);
    Field("control", Control);
    Field("candidate", Candidate);
    Field("uncompared", Uncompared);
    Field("output", Output);
  }
};

/// Each starts the detail of a job that was not run. After the first, no job of
/// that launch can run. After the second, another process may have better luck.
constexpr llvm::StringRef UnreadableRecording = "unreadable recording: ";
constexpr llvm::StringRef AddressesTaken =
    "its memory holds pointers, and so needs its recorded addresses, but ";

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
  /// Equal for devices whose timings are comparable.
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

struct DeviceList {
  std::string Runtime; ///< HIP's version; empty if it did not load.
  std::vector<Device> Devices;
  std::string WhyEmpty;

  void fields(auto &&Field) {
    Field("runtime", Runtime);
    Field("devices", Devices);
    Field("obstacle", WhyEmpty);
  }
};

/// These let the tuner tell a hung kernel from slow work on the host.
constexpr llvm::StringLiteral GpuBusy = "busy";
constexpr llvm::StringLiteral GpuIdle = "idle";

} // namespace coexec::tune

#endif // COEXEC_TUNE_WORKER_JOB_H
