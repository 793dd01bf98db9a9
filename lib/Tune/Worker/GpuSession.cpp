//===- GpuSession.cpp - HIP resources of one job --------------------------===//

#include "coexec/Tune/Worker/GpuSession.h"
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

} // namespace

Error GpuSession::open(const Dispatch &NewLaunch) {
  // HIP's own check overlooks the static part.
  if (const uint64_t Lds = NewLaunch.StaticLds + NewLaunch.DynamicLds;
      Dev.LdsBytes > 0 && Lds > static_cast<uint64_t>(Dev.LdsBytes))
    return createStringError("the launch needs " + Twine(Lds) +
                             " bytes of LDS, and the GPU has " +
                             Twine(Dev.LdsBytes));
  Launch = NewLaunch;
  Arguments.assign(NewLaunch.ArgumentBytes, '\0');
  if (Error E =
          Hip.check(Hip.StreamCreateWithFlags(&Stream, hip::StreamNonBlocking),
                    "creating a stream"))
    return E;
  if (Error E = createEvent(Start))
    return E;
  return createEvent(Stop);
}

void GpuSession::close() {
  for (hip::Module Loaded : Modules)
    Hip.ModuleUnload(Loaded);
  for (void *Allocation : Allocations)
    Hip.Free(Allocation);
  Hip.EventDestroy(Start);
  Hip.EventDestroy(Stop);
  Hip.StreamDestroy(Stream);
}

Error GpuSession::createEvent(hip::Event &Created) {
  // An event's system fence would flush warm caches. Early ROCm 5 rejects the
  // flag that disables it.
  if (Hip.EventCreateWithFlags(&Created, hip::EventDisableSystemFence) ==
      hip::Success)
    return Error::success();
  return Hip.check(Hip.EventCreateWithFlags(&Created, 0), "creating an event");
}

Expected<hip::Function> GpuSession::load(const KernelImage &Code) {
  std::string &Image = *Images.emplace_back(std::make_unique<std::string>());
  if (Error E = Code.codeObject().moveInto(Image))
    return std::move(E);
  if (Error E =
          Hip.check(Hip.ModuleLoadData(&Modules.emplace_back(), Image.data()),
                    "loading '" + Code.Name + "' into " + Hip.version()))
    return std::move(E);
  hip::Function Kernel = nullptr;
  if (Error E = Hip.check(
          Hip.ModuleGetFunction(&Kernel, Modules.back(), Launch.Symbol.c_str()),
          "looking for '" + Launch.Symbol + "'"))
    return std::move(E);
  return Kernel;
}

Expected<char *> GpuSession::allocate(uint64_t Bytes) {
  if (Error E = Hip.check(Hip.Malloc(&Allocations.emplace_back(), Bytes),
                          "allocating " + Twine(Bytes) + " bytes"))
    return std::move(E);
  return static_cast<char *>(Allocations.back());
}

Error GpuSession::upload(char *To, StringRef Bytes) {
  if (Error E = Hip.check(
          Hip.Memcpy(To, Bytes.data(), Bytes.size(), hip::HostToDevice),
          "copying to the GPU"))
    return E;
  // Our stream does not wait for the null stream, which copies use.
  return Hip.check(Hip.DeviceSynchronize(), "copying to the GPU");
}

Expected<std::string> GpuSession::download(const char *From, uint64_t Bytes) {
  std::string Copy(Bytes, '\0');
  if (Error E =
          Hip.check(Hip.Memcpy(Copy.data(), From, Bytes, hip::DeviceToHost),
                    "copying from the GPU"))
    return std::move(E);
  return Copy;
}

void GpuSession::setArgument(const Argument &A, uint64_t Bits) {
  COEXEC_ASSERT(A.Offset + A.passedBytes() <= Arguments.size(),
                "the argument lies outside the kernarg segment");
  std::memcpy(&Arguments[A.Offset], &Bits, A.passedBytes());
}

Error GpuSession::flushCaches() {
  if (!FlushBuffer)
    if (Error E = allocate(flushBytes(Dev)).moveInto(FlushBuffer))
      return E;
  return Hip.check(Hip.MemsetAsync(FlushBuffer, 0, flushBytes(Dev), Stream),
                   "flushing the caches");
}

Error GpuSession::launch(hip::Function Kernel, hip::Event Before,
                         hip::Event After) {
  size_t Size = Arguments.size();
  void *Extra[] = {tag(hip::BufferPointer), Arguments.data(),
                   tag(hip::BufferSize), &Size, tag(hip::EndOfList)};
  const std::vector<uint64_t> &Grid = Launch.Grid, &Block = Launch.Block;
  return Hip.check(Hip.ExtModuleLaunchKernel(
                       Kernel, Grid[0] * Block[0], Grid[1] * Block[1],
                       Grid[2] * Block[2], Block[0], Block[1], Block[2],
                       Launch.DynamicLds, Stream, nullptr, Extra, Before, After,
                       /*Flags=*/0),
                   "launching the kernel");
}

Error GpuSession::enqueue(hip::Function Kernel, unsigned Launches) {
  // Bound to the dispatch, the stop event needs no marker of its own. Current
  // HIP still makes one for the start, so the time includes the dispatch.
  if (Launches == 1)
    return launch(Kernel, Start, Stop);
  if (Error E = Hip.check(Hip.EventRecord(Start, Stream), "recording an event"))
    return E;
  for (unsigned I = 0; I < Launches; ++I)
    if (Error E = launch(Kernel, nullptr, nullptr))
      return E;
  return Hip.check(Hip.EventRecord(Stop, Stream), "recording an event");
}

Expected<double> GpuSession::time(hip::Function Kernel, unsigned Launches,
                                  bool Cold) {
  COEXEC_ASSERT(Launches > 0, "there is nothing to time");
  if (Error E = Cold ? flushCaches() : Error::success())
    return std::move(E);
  Signal(true);
  if (Error E = enqueue(Kernel, Launches))
    return std::move(E);
  if (const hip::Status Result = Hip.StreamSynchronize(Stream);
      Result != hip::Success)
    return make_error<JobFailure>(JobStatus::GpuError,
                                  Twine(Hip.GetErrorName(Result)) +
                                      " while running the kernel");
  Signal(false);
  float Milliseconds = 0;
  if (Error E = Hip.check(Hip.EventElapsedTime(&Milliseconds, Start, Stop),
                          "reading the events"))
    return std::move(E);
  return Milliseconds * 1000.0 / Launches;
}

} // namespace coexec::tune
