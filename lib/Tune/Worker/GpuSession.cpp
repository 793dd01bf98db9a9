//===- GpuSession.cpp - HIP resources of one job --------------------------===//

#include "coexec/Tune/Worker/GpuSession.h"
#include "coexec/Model/Targets.h"
#include "coexec/Tune/Worker/Rounds.h"
#include <cstring>

using namespace llvm;

namespace coexec::tune {
namespace {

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
  for (const auto &[Groups, Size] : zip_equal(Launch.Grid, Launch.Block))
    Items.push_back(Groups * Size);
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
  for (hip::Module Loaded : make_second_range(Modules))
    Hip.ModuleUnload(Loaded);
  for (void *Allocation : Allocations)
    Hip.Free(Allocation);
  for (const auto &[Range, Memory] : Mappings) {
    Hip.MemUnmap(pointerTo(Range.Start), Range.bytes());
    Hip.MemRelease(Memory);
    Hip.MemAddressFree(pointerTo(Range.Start), Range.bytes());
  }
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
  auto &[Kernel, Loaded] = Modules.emplace_back();
  call("loading '" + Code.Name + "' into " + Hip.version(), Hip.ModuleLoadData,
       &Loaded, Image.data());
  call("looking for '" + Launch.Symbol + "'", Hip.ModuleGetFunction, &Kernel,
       Loaded, Launch.Symbol.c_str());
  return Kernel;
}

char *GpuSession::allocate(uint64_t Bytes) {
  call("allocating " + Twine(Bytes) + " bytes", Hip.Malloc,
       &Allocations.emplace_back(), Bytes);
  return static_cast<char *>(Allocations.back());
}

char *GpuSession::tryToAllocate(uint64_t Bytes) {
  void *Memory = nullptr;
  if (!isOk() || Hip.Malloc(&Memory, Bytes) != hip::Success)
    return nullptr;
  return static_cast<char *>(Allocations.emplace_back(Memory));
}

Error GpuSession::allocateAt(ArrayRef<AddressRange> Ranges) {
  if (!Hip.MemAddressReserve)
    return createStringError(Hip.version() + " cannot reserve addresses");
  std::vector<std::pair<void *, size_t>> Reserved;
  for (const AddressRange &Range : Ranges) {
    void *Given = nullptr;
    if (isOk() && Hip.MemAddressReserve(&Given, Range.bytes(), /*Alignment=*/0,
                                        pointerTo(Range.Start),
                                        /*Flags=*/0) == hip::Success)
      Reserved.emplace_back(Given, Range.bytes());
    if (Given == pointerTo(Range.Start))
      continue;
    for (const auto &[Address, Bytes] : Reserved)
      Hip.MemAddressFree(Address, Bytes);
    return createStringError(Hip.version() + " did not grant them");
  }
  const hip::MemoryLocation Location{.Device = Dev.Index};
  const hip::AllocationProperties Properties{.Location = Location};
  const hip::MemoryAccess Access{Location};
  for (const AddressRange &Range : Ranges) {
    hip::PhysicalMemory &Memory = Mappings.emplace_back(Range, nullptr).second;
    call("allocating " + Twine(Range.bytes()) + " bytes", Hip.MemCreate,
         &Memory, Range.bytes(), &Properties, /*Flags=*/0);
    call("mapping memory", Hip.MemMap, pointerTo(Range.Start), Range.bytes(),
         /*Offset=*/0, Memory, /*Flags=*/0);
    call("mapping memory", Hip.MemSetAccess, pointerTo(Range.Start),
         Range.bytes(), &Access, /*Count=*/1);
  }
  return Error::success();
}

AddressRange GpuSession::findVariable(hip::Function Kernel,
                                      const std::string &Symbol) {
  if (!Hip.ModuleGetGlobal)
    fail(JobStatus::NotRun, "the HIP library has no hipModuleGetGlobal");
  void *Address = nullptr;
  size_t Bytes = 0;
  for (const auto &[Own, Loaded] : Modules)
    if (Own == Kernel && isOk() &&
        Hip.ModuleGetGlobal(&Address, &Bytes, Loaded, Symbol.c_str()) ==
            hip::Success) {
      const auto First = reinterpret_cast<uintptr_t>(Address);
      return {First, First + Bytes};
    }
  return {};
}

void GpuSession::copy(char *To, const char *From, uint64_t Bytes) {
  call("copying on the GPU", Hip.Memcpy, To, From, Bytes, hip::DeviceToDevice);
}

void GpuSession::finishCopies() {
  // Our stream does not wait for the null stream, which copies use.
  call("copying to the GPU", Hip.DeviceSynchronize);
}

void GpuSession::clear(char *To, uint64_t Bytes) {
  call("clearing a buffer", Hip.MemsetAsync, To, 0, Bytes, Stream);
}

void GpuSession::upload(char *To, StringRef Bytes) {
  call("copying to the GPU", Hip.Memcpy, To, Bytes.data(), Bytes.size(),
       hip::HostToDevice);
  finishCopies();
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

void GpuSession::setLaunch(StringRef Explicit, ArrayRef<uint64_t> ExactItems) {
  Arguments.replace(0, Explicit.size(), Explicit);
  Items = ExactItems;
}

void GpuSession::allocateFlushBuffer() {
  FlushBuffer = allocate(flushBytes(Dev.gpu(), Dev.L2Bytes));
}

void GpuSession::flushCaches() {
  if (!FlushBuffer)
    allocateFlushBuffer();
  call("flushing the caches", Hip.MemsetAsync, FlushBuffer, 0,
       flushBytes(Dev.gpu(), Dev.L2Bytes), Stream);
}

void GpuSession::launch(hip::Function Kernel, hip::Event Before,
                        hip::Event After) {
  size_t Size = Arguments.size();
  void *Extra[] = {pointerTo(hip::BufferPointer), Arguments.data(),
                   pointerTo(hip::BufferSize), &Size,
                   pointerTo(hip::EndOfList)};
  const std::vector<uint64_t> &Block = Launch.Block;
  call("launching the kernel", Hip.ExtModuleLaunchKernel, Kernel, Items[0],
       Items[1], Items[2], Block[0], Block[1], Block[2], Launch.DynamicLds,
       Stream, nullptr, Extra, Before, After,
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
