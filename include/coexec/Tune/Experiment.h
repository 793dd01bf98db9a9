//===- Experiment.h - Carries out a job on a GPU ----------------*- C++ -*-===//

#ifndef COEXEC_TUNE_EXPERIMENT_H
#define COEXEC_TUNE_EXPERIMENT_H

#include "coexec/Tune/GpuSession.h"

namespace coexec::tune {

/// After any outcome but Ok, the process must not use HIP again.
Reply runJob(const HipRuntime &Hip, int DeviceIndex, const Job &J,
             const BusySignal &Signal);

/// Times the job's candidate alone, or its baseline if it has none, and lets
/// the profiler see only the timed launches.
Reply profileJob(const HipRuntime &Hip, int DeviceIndex, const Job &J);

} // namespace coexec::tune

#endif // COEXEC_TUNE_EXPERIMENT_H
