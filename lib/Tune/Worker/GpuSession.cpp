//===- GpuSession.cpp - HIP resources of one job --------------------------===//

#include "coexec/Tune/Worker/GpuSession.h"
#include "coexec/Model/Targets.h"
#include <cstring>

using namespace llvm;

namespace coexec::tune {
namespace {

/// Twice the largest cache, so that writing this much evicts everything. HIP
/// reports only the L2, but MI300 and MI350 have a 256 MiB cache behind it, and
/// RDNA up to 128 MiB. Only GPUs up to gfx90a are known to have none.
uint64_t flushBytes(const Device &D) {
  const uint64_t Mebibytes = D.gpu().starts_with("gfx90") ? 16 : 256;
  return 2 * std::max<uint64_t>(Mebibytes << 20, std::max(D.L2Bytes, 0));
}

void *tag(uintptr_t Value) {
  return reinterpret_cast<void *>(Value); // NOLINT(performance-no-int-to-ptr)
}

/// After one of these, every later HIP call in the process fails too.
bool isSticky(hip::Status Result) {
  return is_contained({hip::EccNotCorrectable, hip::IllegalAddress,
                       hip::LaunchTimeOut, hip::Assert, hip::LaunchFailure},
                      Result);
}

} // namespace

void GpuSession::fail(JobStatus Status, const Twine &Detail) {
  if (isOk())
    Failure = {Status, Detail.str()};
}

void GpuSession::call(const Twine &Action, auto Function, auto... Given) {
  const hip::Status Result = isOk() ? Function(Given...) : hip::Success;
  if (Result != hip::Success)
    fail(isSticky(Result) ? JobStatus::GpuError : JobStatus::NotRun,
         Hip.explain(Result, Action));
}

void GpuSession::open(int DeviceIndex, const std::string &Gpu) {
  if (Error E = Hip.describe(DeviceIndex).moveInto(Dev))
    fail(JobStatus::NotRun, toString(std::move(E)));
  else if (!runsOn(Gpu, Dev.Target))
    fail(JobStatus::NotRun, "the job is for " + Gpu + ", but device " +
                                Twine(DeviceIndex) + " is a " + Dev.gpu());
  call("choosing the device", Hip.SetDevice, DeviceIndex);
  // HIP's own check overlooks the static part.
  if (const uint64_t Lds = Launch.StaticLds + Launch.DynamicLds;
      Dev.LdsBytes > 0 && Lds > static_cast<uint64_t>(Dev.LdsBytes))
    fail(JobStatus::NotRun, "the launch needs " + Twine(Lds) +
                                " bytes of LDS, and the GPU has " +
                                Twine(Dev.LdsBytes));
  Arguments.assign(Launch.ArgumentBytes, '\0');
  call("creating a stream", Hip.StreamCreateWithFlags, &Stream,
       hip::StreamNonBlocking);
  // An event's system fence would flush warm caches. Early ROCm 5 rejects the
  // flag that disables it.
  for (hip::Event *Created : {&Start, &Stop})
    if (isOk() && Hip.EventCreateWithFlags(
                      Created, hip::EventDisableSystemFence) != hip::Success)
      call("creating an event", Hip.EventCreateWithFlags, Created, 0);
}

void GpuSession::close() {
  if (!isOk())
    return;
  for (hip::Module Loaded : Modules)
    Hip.ModuleUnload(Loaded);
  for (void *Allocation : Allocations)
    Hip.Free(Allocation);
  Hip.EventDestroy(Start);
  Hip.EventDestroy(Stop);
  Hip.StreamDestroy(Stream);
}

hip::Function GpuSession::load(const KernelImage &Code) {
  std::string &Image = *Images.emplace_back(std::make_unique<std::string>());
  if (Error E = Code.codeObject().moveInto(Image))
    fail(JobStatus::NotRun, toString(std::move(E)));
  if (!isOk())
    return nullptr;
  call("loading '" + Code.Name + "' into " + Hip.version(), Hip.ModuleLoadData,
       &Modules.emplace_back(), Image.data());
  hip::Function Kernel = nullptr;
  call("looking for '" + Launch.Symbol + "'", Hip.ModuleGetFunction, &Kernel,
       Modules.back(), Launch.Symbol.c_str());
  return Kernel;
}

char *GpuSession::allocate(uint64_t Bytes) {
  call("allocating " + Twine(Bytes) + " bytes", Hip.Malloc,
       &Allocations.emplace_back(), Bytes);
  return static_cast<char *>(Allocations.back());
}

void GpuSession::upload(char *To, StringRef Bytes) {
  call("copying to the GPU", Hip.Memcpy, To, Bytes.data(), Bytes.size(),
       hip::HostToDevice);
  // Our stream does not wait for the null stream, which copies use.
  call("copying to the GPU", Hip.DeviceSynchronize);
}

std::string GpuSession::download(const char *From, uint64_t Bytes) {
  std::string Copy(isOk() ? Bytes : 0, '\0');
  call("copying from the GPU", Hip.Memcpy, Copy.data(), From, Bytes,
       hip::DeviceToHost);
  return isOk() ? std::move(Copy) : "";
}

void GpuSession::setArgument(const Argument &A, uint64_t Bits) {
  COEXEC_ASSERT(A.Offset + A.passedBytes() <= Arguments.size(),
                "the argument lies outside the kernarg segment");
  std::memcpy(&Arguments[A.Offset], &Bits, A.passedBytes());
}

void GpuSession::flushCaches() {
  if (!FlushBuffer)
    FlushBuffer = allocate(flushBytes(Dev));
  call("flushing the caches", Hip.MemsetAsync, FlushBuffer, 0, flushBytes(Dev),
       Stream);
}

void GpuSession::launch(hip::Function Kernel, hip::Event Before,
                        hip::Event After) {
  size_t Size = Arguments.size();
  void *Extra[] = {tag(hip::BufferPointer), Arguments.data(),
                   tag(hip::BufferSize), &Size, tag(hip::EndOfList)};
  const std::vector<uint64_t> &Grid = Launch.Grid, &Block = Launch.Block;
  call("launching the kernel", Hip.ExtModuleLaunchKernel, Kernel,
       Grid[0] * Block[0], Grid[1] * Block[1], Grid[2] * Block[2], Block[0],
       Block[1], Block[2], Launch.DynamicLds, Stream, nullptr, Extra, Before,
       After,
       /*Flags=*/0);
}

void GpuSession::enqueue(hip::Function Kernel, unsigned Launches) {
  // Bound to the dispatch, the stop event needs no marker of its own. Current
  // HIP still makes one for the start, so the time includes the dispatch.
  if (Launches == 1)
    return launch(Kernel, Start, Stop);
  call("recording an event", Hip.EventRecord, Start, Stream);
  for (unsigned I = 0; I < Launches; ++I)
    launch(Kernel, nullptr, nullptr);
  call("recording an event", Hip.EventRecord, Stop, Stream);
}

double GpuSession::time(hip::Function Kernel, unsigned Launches, bool Cold) {
  COEXEC_ASSERT(Launches > 0, "there is nothing to time");
  if (Cold)
    flushCaches();
  if (!isOk())
    return 0;
  Signal(true);
  enqueue(Kernel, Launches);
  // Whatever goes wrong here is the kernel's doing.
  if (const hip::Status Result =
          isOk() ? Hip.StreamSynchronize(Stream) : hip::Success;
      Result != hip::Success)
    fail(JobStatus::GpuError, Hip.explain(Result, "running the kernel"));
  Signal(false);
  float Milliseconds = 0;
  call("reading the events", Hip.EventElapsedTime, &Milliseconds, Start, Stop);
  return isOk() ? Milliseconds * 1000.0 / Launches : 0;
}

} // namespace coexec::tune
