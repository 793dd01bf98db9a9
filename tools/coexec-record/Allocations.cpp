//===- Allocations.cpp - What memory the program has ----------------------===//

#include "Recorder.h"
#include <algorithm>
#include <condition_variable>

namespace coexec::record {
namespace {

using Entry = AllocationList::Entry;

struct Heap {
  std::map<uint64_t, Entry> Live; ///< By address. None overlap.
  /// The GPU may have another address for registered memory than the host.
  std::map<const void *, uint64_t> Registered;
  uint64_t Serial = 0;
  std::condition_variable ReadEnded;
};
Heap &heap() { return immortal<Heap>(); }

uint64_t numberOf(const void *Address) {
  return reinterpret_cast<uint64_t>(Address);
}

/// The first that ends after \p Address.
auto firstFrom(uint64_t Address) {
  auto Found = heap().Live.upper_bound(Address);
  return Found != heap().Live.begin() && std::prev(Found)->second.holds(Address)
             ? std::prev(Found)
             : Found;
}

/// Waits for any copy from them, which would fault once they are freed.
void eraseOverlapping(std::unique_lock<std::mutex> &Held, Span Gone) {
  for (auto Next = firstFrom(Gone.Address);
       Next != heap().Live.end() && Next->first < Gone.end();
       Next = firstFrom(Gone.Address))
    if (Next->second.Readers == 0) {
      heap().Live.erase(Next);
    } else {
      Next->second.Serial = 0; // No further copy starts.
      heap().ReadEnded.wait(Held);
    }
}

void add(Entry New) {
  if (New.Address == 0 || New.Bytes == 0)
    return;
  auto Held = lockState();
  eraseOverlapping(Held, New);
  New.Serial = ++heap().Serial;
  heap().Live[New.Address] = New;
}

void add(const void *Start, uint64_t Bytes,
         Residence Kind = Residence::Device) {
  add({{{numberOf(Start), Bytes}, Kind}, numberOf(Start)});
}

void addPitched(const PitchedPointer &Made, Extent Size) {
  add(Made.Start, Made.Pitch * Size.Height * Size.Depth);
}

/// A graph's allocation has no memory until the graph runs.
void addUnlessCaptured(const void *Start, uint64_t Bytes, void *Stream) {
  if (!isCaptured(Stream))
    add(Start, Bytes);
}

void addRegistered(void *Host, uint64_t Bytes, unsigned Flags) {
  // Reading a device's registers may have effects.
  void *Start = nullptr;
  if (Flags & HostRegisterIoMemory ||
      REAL(hipHostGetDevicePointer)(&Start, Host, 0) != Success)
    return;
  add({{{numberOf(Start), Bytes}, Residence::Host}, numberOf(Host)});
  const auto Held = lockState();
  heap().Registered[Host] = numberOf(Start);
}

void addMapping(const void *Start, uint64_t Bytes) {
  add({{{numberOf(Start), Bytes}},
       numberOf(Start),
       0,
       /*IsMapping=*/true,
       /*Devices=*/0});
}

uint64_t maskOf(int Device) {
  return static_cast<unsigned>(Device) < 64 ? uint64_t{1} << Device : 0;
}

/// ROCm 6 takes a location of no kind for a device too.
void setAccess(Span Range, const AccessDescription *Rights, size_t Count) {
  const auto Held = lockState();
  for (auto Next = firstFrom(Range.Address);
       Next != heap().Live.end() && Next->first < Range.end(); ++Next)
    for (const AccessDescription *R = Rights; R != Rights + Count; ++R)
      if (uint64_t &Devices = Next->second.Devices;
          R->LocationKind <= AccessDescription::OnDevice)
        Devices = R->Flags ? Devices | maskOf(R->Device)
                           : Devices & ~maskOf(R->Device);
}

void forget(const void *Start, uint64_t Bytes = 1) {
  auto Held = lockState();
  const auto Registered = heap().Registered.extract(Start);
  const uint64_t Address = Registered ? Registered.mapped() : numberOf(Start);
  // HIP refuses to free from the middle.
  if (Bytes > 1 || heap().Live.contains(Address))
    eraseOverlapping(Held, {Address, Bytes});
}

/// Null if it has been freed.
Entry *startReading(const Entry &Seen) {
  const auto Held = lockState();
  const auto Found = heap().Live.find(Seen.Address);
  if (Found == heap().Live.end() || Found->second.Serial != Seen.Serial)
    return nullptr;
  ++Found->second.Readers;
  return &Found->second;
}

void endReading(Entry &Read) {
  const auto Held = lockState();
  --Read.Readers;
  heap().ReadEnded.notify_all();
}

/// Memory may have been freed by a call that we did not see. HIP would take its
/// address for the host's, and the copy would end the program.
bool isStillHips(const Entry &E) {
  void *Start = nullptr;
  size_t Bytes = 0;
  return E.IsMapping || E.Kind != Residence::Device ||
         REAL(hipMemGetAddressRange)(
             &Start, &Bytes, std::bit_cast<void *>(E.Address)) == Success;
}

} // namespace

bool isAllocated(uint64_t Address) {
  const auto Found = firstFrom(Address);
  return Found != heap().Live.end() && Found->second.holds(Address);
}

AllocationList::AllocationList(int Device) {
  const auto Held = lockState();
  for (const auto &[Address, E] : heap().Live)
    if (!E.IsMapping || E.Devices & maskOf(Device))
      Entries.push_back(E);
}

std::vector<Allocation> AllocationList::merged() const {
  std::vector<Allocation> All;
  bool FollowsMapping = false;
  for (const Entry &E : Entries) {
    if (FollowsMapping && E.IsMapping && All.back().end() == E.Address)
      All.back().Bytes += E.Bytes;
    else
      All.push_back(E);
    FollowsMapping = E.IsMapping;
  }
  return All;
}

std::string AllocationList::read(Span Wanted, const Copier &Copy) const {
  auto Next =
      std::partition_point(Entries.begin(), Entries.end(), [&](const Entry &E) {
        return E.end() <= Wanted.Address;
      });
  for (uint64_t At = Wanted.Address; At < Wanted.end(); At = Next++->end()) {
    Entry *Read = Next != Entries.end() && Next->holds(At) ? startReading(*Next)
                                                           : nullptr;
    if (!Read)
      return "the program freed its memory while that was being read";
    const Status Result =
        isStillHips(*Next)
            ? Copy(std::bit_cast<void *>(Next->Source + At - Next->Address),
                   {At, std::min(Wanted.end(), Next->end()) - At})
            : NotSupported;
    endReading(*Read);
    if (Result != Success)
      return describeFailure(Result);
  }
  return "";
}

} // namespace coexec::record

using namespace coexec::record;

// NOLINTBEGIN(readability-identifier-naming): the names are not ours.

AFTER(hipMalloc, (void **Start, size_t Bytes), (Start, Bytes),
      add(*Start, Bytes))
AFTER(hipExtMallocWithFlags, (void **Start, size_t Bytes, unsigned Flags),
      (Start, Bytes, Flags), add(*Start, Bytes))
AFTER(hipMallocPitch,
      (void **Start, size_t *Pitch, size_t Width, size_t Height),
      (Start, Pitch, Width, Height), add(*Start, *Start ? *Pitch *Height : 0))
AFTER(hipMemAllocPitch,
      (void **Start, size_t *Pitch, size_t Width, size_t Height,
       unsigned ElementBytes),
      (Start, Pitch, Width, Height, ElementBytes),
      add(*Start, *Start ? *Pitch *Height : 0))
AFTER(hipMalloc3D, (PitchedPointer * Made, Extent Size), (Made, Size),
      addPitched(*Made, Size))
AFTER(hipMallocAsync, (void **Start, size_t Bytes, void *Stream),
      (Start, Bytes, Stream), addUnlessCaptured(*Start, Bytes, Stream))
AFTER(hipMallocFromPoolAsync,
      (void **Start, size_t Bytes, void *Pool, void *Stream),
      (Start, Bytes, Pool, Stream), addUnlessCaptured(*Start, Bytes, Stream))
AFTER(hipMallocManaged, (void **Start, size_t Bytes, unsigned Flags),
      (Start, Bytes, Flags), add(*Start, Bytes, Residence::Managed))

AFTER(hipHostMalloc, (void **Start, size_t Bytes, unsigned Flags),
      (Start, Bytes, Flags), add(*Start, Bytes, Residence::Host))
AFTER(hipHostAlloc, (void **Start, size_t Bytes, unsigned Flags),
      (Start, Bytes, Flags), add(*Start, Bytes, Residence::Host))
AFTER(hipMallocHost, (void **Start, size_t Bytes), (Start, Bytes),
      add(*Start, Bytes, Residence::Host))
AFTER(hipMemAllocHost, (void **Start, size_t Bytes), (Start, Bytes),
      add(*Start, Bytes, Residence::Host))
AFTER(hipHostRegister, (void *Host, size_t Bytes, unsigned Flags),
      (Host, Bytes, Flags), addRegistered(Host, Bytes, Flags))

AFTER(hipMemMap,
      (void *Start, size_t Bytes, size_t Offset, void *Handle,
       unsigned long long Flags),
      (Start, Bytes, Offset, Handle, Flags), addMapping(Start, Bytes))
AFTER(hipMemSetAccess,
      (void *Start, size_t Bytes, const AccessDescription *Rights,
       size_t Count),
      (Start, Bytes, Rights, Count),
      setAccess({numberOf(Start), Bytes}, Rights, Count))

BEFORE(hipFree, (void *Start), (Start), forget(Start))
BEFORE(hipFreeAsync, (void *Start, void *Stream), (Start, Stream),
       forget(Start))
BEFORE(hipHostFree, (void *Start), (Start), forget(Start))
BEFORE(hipFreeHost, (void *Start), (Start), forget(Start))
BEFORE(hipHostUnregister, (void *Host), (Host), forget(Host))
BEFORE(hipMemUnmap, (void *Start, size_t Bytes), (Start, Bytes),
       forget(Start, Bytes))
BEFORE(hipDeviceReset, (), (), forget(nullptr, UINT64_MAX))

// NOLINTEND(readability-identifier-naming)
