//===- Experiment.h - Checks and times a job on a GPU -----------*- C++ -*-===//
//
// A GPU's clocks and temperature drift, so timing one build after another would
// favour one of them. Instead, each round times the baseline (B), the control
// (A) and the candidate (C) once, and the rounds cycle through all six orders:
//
//   BAC  BCA  ABC  ACB  CBA  CAB  BAC ...
//
// The control is the baseline loaded a second time, so any difference between
// those two is noise. Outputs are checked before and after the rounds.
//
//===----------------------------------------------------------------------===//

#ifndef COEXEC_TUNE_WORKER_EXPERIMENT_H
#define COEXEC_TUNE_WORKER_EXPERIMENT_H

#include "coexec/Tune/Worker/GpuSession.h"

namespace coexec::tune {

enum class Procedure {
  Compare,
  /// Times the job's candidate alone, or its baseline if it has none, and lets
  /// the profiler see only the timed launches.
  Profile
};

/// After any status but Ok, the process must not use HIP again.
JobReply runJob(const HipRuntime &Hip, int DeviceIndex, const Job &J,
                const BusySignal &Signal, Procedure Steps = Procedure::Compare);

} // namespace coexec::tune

#endif // COEXEC_TUNE_WORKER_EXPERIMENT_H
