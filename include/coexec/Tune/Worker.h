//===- Worker.h - Runs jobs where they can do no harm -----------*- C++ -*-===//

#ifndef COEXEC_TUNE_WORKER_H
#define COEXEC_TUNE_WORKER_H

#include "coexec/Support/Process.h"
#include "coexec/Tune/Job.h"

namespace coexec::tune {

/// Asks a short-lived worker, so that this process never loads HIP.
Inventory findDevices();

/// One long-lived process for one device, replaced after any failure. Use it
/// from a single thread.
class Worker {
public:
  /// \p Timeout bounds each wait for the GPU.
  Worker(int DeviceIndex, Seconds Timeout)
      : DeviceIndex(DeviceIndex), Timeout(Timeout) {}

  Reply run(const Job &J);

private:
  Reply exchange(const Job &J);

  int DeviceIndex;
  Seconds Timeout;
  std::unique_ptr<ChildProcess> Child;
};

} // namespace coexec::tune

#endif // COEXEC_TUNE_WORKER_H
