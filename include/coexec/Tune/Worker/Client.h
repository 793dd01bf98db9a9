//===- Client.h - Runs jobs in a worker process -----------------*- C++ -*-===//
//
// A bad candidate can crash or hang the process that launches it, and HIP
// brings its own LLVM. So the tuner never loads HIP, and starts
// coexec-tune-worker.
//
//===----------------------------------------------------------------------===//

#ifndef COEXEC_TUNE_WORKER_CLIENT_H
#define COEXEC_TUNE_WORKER_CLIENT_H

#include "coexec/Support/System/Process.h"
#include "coexec/Tune/Worker/Job.h"

namespace coexec::tune {

/// The worker is installed beside the running program.
std::string workerPath();

/// Starts a short-lived worker to ask HIP.
DeviceList findDevices();

/// One long-lived process for one device, replaced after any failure. Use it
/// from a single thread, since the process dies with the thread that starts it.
class WorkerClient {
public:
  /// \p Timeout bounds each wait for the GPU.
  WorkerClient(int DeviceIndex, Seconds Timeout)
      : DeviceIndex(DeviceIndex), Timeout(Timeout) {}

  JobReply run(const Job &J);

private:
  JobReply runOnce(const Job &J);
  JobReply exchange(const Job &J);

  int DeviceIndex;
  Seconds Timeout;
  std::unique_ptr<ChildProcess> Child;
};

} // namespace coexec::tune

#endif // COEXEC_TUNE_WORKER_CLIENT_H
