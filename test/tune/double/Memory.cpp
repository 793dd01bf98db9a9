//===- Memory.cpp - The double's allocations and copies -------------------===//

#include "Double.h"
#include <fcntl.h>
#include <fstream>
#include <sys/mman.h>
#include <unistd.h>

using namespace coexec::hipdouble;

namespace {

constexpr size_t PageBytes = 4096;
constexpr int Anonymous = MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE;

/// Where the bytes of a range of the GPU's addresses really are.
struct Storage {
  uint8_t *Data = nullptr;
  size_t Bytes = 0;
  bool IsAnonymous = false;
};

struct DeviceMemory {
  std::map<uintptr_t, Storage> Mapped;
  size_t Used = 0;
};
DeviceMemory &memory() { return immortal<DeviceMemory>(); }

uintptr_t numberOf(const void *Address) {
  return reinterpret_cast<uintptr_t>(Address);
}

size_t capacity() { return number(setting("memory"), 192e9); }

/// Its Data is null if there is no room.
Storage makeStorage(size_t Bytes) {
  if (Bytes > capacity() - memory().Used)
    return {};
  const std::string Folder = setting("backing");
  const int File = open(Folder.c_str(), O_TMPFILE | O_RDWR, 0600);
  if (!Folder.empty() && ftruncate(File, static_cast<off_t>(Bytes)) != 0)
    return {};
  void *Data = mmap(nullptr, Bytes, PROT_READ | PROT_WRITE,
                    File < 0 ? Anonymous : MAP_SHARED, File, 0);
  if (File >= 0)
    close(File);
  if (Data == MAP_FAILED)
    return {};
  memory().Used += Bytes;
  return {static_cast<uint8_t *>(Data), Bytes, File < 0};
}

void destroy(const Storage &S) {
  munmap(S.Data, S.Bytes);
  memory().Used -= S.Bytes;
}

void *reserve(void *Hint, size_t Bytes) {
  void *Start = mmap(Hint, Bytes, PROT_NONE, Anonymous, -1, 0);
  return Start == MAP_FAILED ? nullptr : Start;
}

/// The rest of the mapping that holds \p Address. Memory of the host has no
/// end.
Storage restAt(const void *Address) {
  const auto After = memory().Mapped.upper_bound(numberOf(Address));
  if (After != memory().Mapped.begin())
    if (const auto &[Start, S] = *std::prev(After);
        numberOf(Address) - Start < S.Bytes) {
      const size_t Offset = numberOf(Address) - Start;
      return {S.Data + Offset, S.Bytes - Offset, S.IsAnonymous};
    }
  return {static_cast<uint8_t *>(const_cast<void *>(Address)), SIZE_MAX};
}

void fill(void *To, int Value, size_t Bytes) {
  while (Bytes != 0) {
    const Storage S = restAt(To);
    const size_t Part = std::min(Bytes, S.Bytes);
    // The tuner clears 512 MiB before each sample.
    if (Value == 0 && S.IsAnonymous &&
        (numberOf(S.Data) | Part) % PageBytes == 0)
      madvise(S.Data, Part, MADV_DONTNEED);
    else
      std::memset(S.Data, Value, Part);
    To = static_cast<char *>(To) + Part;
    Bytes -= Part;
  }
}

hipError_t enqueueFill(void *To, int Value, size_t Bytes, hipStream_t Stream) {
  return enqueue(Stream, [=] {
    fill(To, Value, Bytes);
    return true;
  });
}

hipError_t synchronizeAndRelease(void *Address) {
  return call([&] {
    const hipError_t Waited = synchronizeDevice();
    return Waited != hipSuccess || !Address ? Waited : release(Address);
  });
}

} // namespace

namespace coexec::hipdouble {

hipError_t allocate(void **Address, size_t Bytes, bool IsSeenByHost) {
  *Address = nullptr;
  if (Bytes == 0)
    return hipSuccess;
  const Storage S = makeStorage(Bytes);
  if (!S.Data)
    return hipErrorOutOfMemory;
  *Address = IsSeenByHost ? S.Data : reserve(nullptr, Bytes);
  memory().Mapped[numberOf(*Address)] = S;
  return hipSuccess;
}

hipError_t release(void *Address) {
  const auto Taken = memory().Mapped.extract(numberOf(Address));
  if (!Taken)
    return hipErrorInvalidValue;
  if (Taken.mapped().Data != Address)
    munmap(Address, Taken.mapped().Bytes);
  destroy(Taken.mapped());
  return hipSuccess;
}

uint8_t *storageOf(const void *Address) { return restAt(Address).Data; }

void copy(void *To, const void *From, size_t Bytes) {
  for (size_t Done = 0; Done < Bytes;) {
    const Storage Target = restAt(static_cast<char *>(To) + Done);
    const Storage Source = restAt(static_cast<const char *>(From) + Done);
    const size_t Part = std::min({Bytes - Done, Target.Bytes, Source.Bytes});
    std::memmove(Target.Data, Source.Data, Part);
    Done += Part;
  }
}

std::vector<execute::Region> visibleMemory() {
  std::vector<execute::Region> All;
  for (const auto &[Start, S] : memory().Mapped)
    All.emplace_back(Start, llvm::MutableArrayRef(S.Data, S.Bytes));
  if (setting("pageable").empty())
    return All;
  std::ifstream Maps("/proc/self/maps");
  for (std::string Line; std::getline(Maps, Line);) {
    void *Start = nullptr, *End = nullptr;
    char Rights[5] = {};
    std::sscanf(Line.c_str(), "%p-%p %4s", &Start, &End, Rights);
    if (Rights[1] == 'w')
      All.emplace_back(numberOf(Start),
                       llvm::MutableArrayRef(static_cast<uint8_t *>(Start),
                                             static_cast<uint8_t *>(End)));
  }
  return All;
}

} // namespace coexec::hipdouble

hipError_t hipMalloc(void **Address, size_t Bytes) {
  return call([&] {
    return setting("malloc") == "refused" ? hipErrorOutOfMemory
                                          : allocate(Address, Bytes);
  });
}

hipError_t hipMallocAsync(void **Address, size_t Bytes, hipStream_t) {
  return hipMalloc(Address, Bytes);
}

hipError_t hipMallocPitch(void **Address, size_t *Pitch, size_t Width,
                          size_t Height) {
  *Pitch = llvm::alignTo(Width, 256);
  return hipMalloc(Address, *Pitch * Height);
}

hipError_t hipMallocManaged(void **Address, size_t Bytes, unsigned) {
  return call([&] { return allocate(Address, Bytes, /*IsSeenByHost=*/true); });
}

hipError_t hipHostMalloc(void **Address, size_t Bytes, unsigned) {
  return hipMallocManaged(Address, Bytes, 0);
}

hipError_t hipFree(void *Address) { return synchronizeAndRelease(Address); }
hipError_t hipHostFree(void *Address) { return synchronizeAndRelease(Address); }

hipError_t hipFreeAsync(void *Address, hipStream_t Stream) {
  return call([&] {
    return enqueue(Stream, [=] {
      std::ignore = release(Address);
      return true;
    });
  });
}

/// The GPU sees registered memory at another address than the host.
hipError_t hipHostRegister(void *Host, size_t Bytes, unsigned) {
  return call([&] {
    const size_t Offset = numberOf(Host) % PageBytes;
    memory().Mapped[numberOf(reserve(nullptr, Offset + Bytes)) + Offset] = {
        static_cast<uint8_t *>(Host), Bytes};
    return hipSuccess;
  });
}

hipError_t hipHostGetDevicePointer(void **Address, void *Host, unsigned) {
  return call([&] {
    for (const auto &[Start, S] : memory().Mapped)
      if (const size_t Offset = numberOf(Host) - numberOf(S.Data);
          Offset < S.Bytes) {
        *Address = std::bit_cast<void *>(Start + Offset);
        return hipSuccess;
      }
    return hipErrorInvalidValue;
  });
}

hipError_t hipHostUnregister(void *Host) {
  return call([&] {
    const hipError_t Waited = synchronizeDevice();
    std::erase_if(memory().Mapped,
                  [&](const auto &Entry) { return Entry.second.Data == Host; });
    return Waited;
  });
}

hipError_t hipMemGetInfo(size_t *Free, size_t *Total) {
  return call([&] {
    *Total = capacity();
    *Free = *Total - memory().Used;
    return hipSuccess;
  });
}

hipError_t hipMemGetAddressRange(hipDeviceptr_t *Start, size_t *Bytes,
                                 hipDeviceptr_t Address) {
  return call([&] {
    if (restAt(Address).Bytes == SIZE_MAX)
      return hipErrorNotFound;
    const auto Found =
        std::prev(memory().Mapped.upper_bound(numberOf(Address)));
    *Start = std::bit_cast<void *>(Found->first);
    *Bytes = Found->second.Bytes;
    return hipSuccess;
  });
}

hipError_t hipMemcpy(void *To, const void *From, size_t Bytes, hipMemcpyKind) {
  return call([&] {
    const hipError_t Waited = synchronize(nullptr);
    if (Waited == hipSuccess)
      copy(To, From, Bytes);
    return Waited;
  });
}

/// A copy to or from pageable memory has ended when the call returns.
hipError_t hipMemcpyAsync(void *To, const void *From, size_t Bytes,
                          hipMemcpyKind, hipStream_t Stream) {
  return call([&] {
    const hipError_t Queued = enqueue(Stream, [=] {
      copy(To, From, Bytes);
      return true;
    });
    return restAt(To).Bytes == SIZE_MAX || restAt(From).Bytes == SIZE_MAX
               ? synchronize(Stream)
               : Queued;
  });
}

hipError_t hipMemset(void *To, int Value, size_t Bytes) {
  return call([&] { return enqueueFill(To, Value, Bytes, nullptr); });
}

hipError_t hipMemsetAsync(void *To, int Value, size_t Bytes,
                          hipStream_t Stream) {
  return call([&] {
    note("flush " + std::to_string(Bytes));
    deviceClock().Microseconds += 1000;
    return enqueueFill(To, Value, Bytes, Stream);
  });
}

// The layouts of the properties differ between releases, so none is read.

hipError_t hipMemGetAllocationGranularity(size_t *Bytes,
                                          const hipMemAllocationProp *,
                                          hipMemAllocationGranularity_flags) {
  *Bytes = PageBytes;
  return hipSuccess;
}

hipError_t hipMemAddressReserve(void **Start, size_t Bytes, size_t, void *Hint,
                                unsigned long long) {
  return call([&] {
    if (Bytes == 0 || Bytes % PageBytes != 0)
      return hipErrorInvalidValue;
    static const bool IsUnlucky = unlink(setting("unlucky").c_str()) == 0;
    const bool TakesHint = !IsUnlucky && setting("addresses") != "ignored";
    *Start = reserve(TakesHint ? Hint : nullptr, Bytes);
    return *Start ? hipSuccess : hipErrorOutOfMemory;
  });
}

hipError_t hipMemAddressFree(void *Start, size_t Bytes) {
  return call([&] {
    return munmap(Start, Bytes) == 0 ? hipSuccess : hipErrorInvalidValue;
  });
}

namespace {

/// A handle's memory lasts until it is both released and unmapped.
struct Handles {
  std::map<void *, std::shared_ptr<Storage>> Open, Mapped;
};

} // namespace

hipError_t hipMemCreate(hipMemGenericAllocationHandle_t *Handle, size_t Bytes,
                        const hipMemAllocationProp *, unsigned long long) {
  return call([&] {
    if (Bytes == 0 || Bytes % PageBytes != 0)
      return hipErrorInvalidValue;
    const Storage S = makeStorage(Bytes);
    if (!S.Data)
      return hipErrorOutOfMemory;
    immortal<Handles>().Open[S.Data] = {new Storage(S), [](Storage *Last) {
                                          destroy(*Last);
                                          delete Last;
                                        }};
    *Handle = reinterpret_cast<hipMemGenericAllocationHandle_t>(S.Data);
    return hipSuccess;
  });
}

hipError_t hipMemRelease(hipMemGenericAllocationHandle_t Handle) {
  return call([&] {
    return immortal<Handles>().Open.erase(Handle) ? hipSuccess
                                                  : hipErrorInvalidValue;
  });
}

hipError_t hipMemMap(void *Start, size_t Bytes, size_t Offset,
                     hipMemGenericAllocationHandle_t Handle,
                     unsigned long long) {
  return call([&] {
    auto &[Open, Mapped] = immortal<Handles>();
    const auto Found = Open.find(Handle);
    if (Found == Open.end() || Offset != 0 || Bytes != Found->second->Bytes ||
        !Mapped.emplace(Start, Found->second).second)
      return hipErrorInvalidValue;
    return hipSuccess;
  });
}

/// Only now can the memory be used.
hipError_t hipMemSetAccess(void *Start, size_t Bytes, const hipMemAccessDesc *,
                           size_t) {
  return call([&] {
    for (const auto &[Piece, S] : immortal<Handles>().Mapped)
      if (numberOf(Piece) - numberOf(Start) < Bytes)
        memory().Mapped[numberOf(Piece)] = *S;
    return hipSuccess;
  });
}

hipError_t hipMemUnmap(void *Start, size_t Bytes) {
  return call([&] {
    const auto IsInside = [&](const auto &Entry) {
      return std::bit_cast<uintptr_t>(Entry.first) - numberOf(Start) < Bytes;
    };
    std::erase_if(memory().Mapped, IsInside);
    return std::erase_if(immortal<Handles>().Mapped, IsInside)
               ? hipSuccess
               : hipErrorInvalidValue;
  });
}
