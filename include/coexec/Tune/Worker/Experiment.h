//===- Experiment.h - Checks and times a job on a GPU -----------*- C++ -*-===//
//
// Each build is checked against the baseline, and then all are timed in rounds.
// The last build is checked again after those.
//
//===----------------------------------------------------------------------===//

#ifndef COEXEC_TUNE_WORKER_EXPERIMENT_H
#define COEXEC_TUNE_WORKER_EXPERIMENT_H

#include "coexec/Tune/Worker/GpuSession.h"

namespace coexec::tune {

enum class Procedure {
  Compare,
  /// Times the job's candidate alone, or its baseline if it has none, and lets
  /// the profiler see only one more launch.
  Profile
};

/// After any status but Ok, the process must not use HIP again.
JobReply runJob(const HipRuntime &Hip, int DeviceIndex, const Job &J,
                const BusySignal &Signal, Procedure Steps = Procedure::Compare);

} // namespace coexec::tune

#endif // COEXEC_TUNE_WORKER_EXPERIMENT_H
