//===- Modules.cpp - The double's code objects and their variables --------===//

#include "Double.h"
#include "coexec/Model/Targets.h"
#include "coexec/Object/Containers.h"
#include "coexec/Tune/Recording/ImageSize.h"

using namespace coexec;
using namespace coexec::hipdouble;
using namespace llvm;

// NOLINTNEXTLINE(readability-identifier-naming): it is HIP's name.
struct ihipModule_t {
  std::string Script;
  std::string Bytes;
  /// None for a script that is in no code object.
  std::optional<object::ELF64LEObjectFile> File;
  char *Base = nullptr;
  std::map<std::string, ihipModuleSymbol_t> Kernels;
  /// The storage of managed variables, whose symbols are only pointers.
  llvm::StringMap<llvm::MutableArrayRef<char>> Managed;
};

namespace {

/// Gives the segments device memory, and applies their relocations.
hipError_t place(ihipModule_t &M) {
  const object::ELF64LEFile &Elf = M.File->getELFFile();
  size_t End = 0;
  for (const auto &Segment : cantFail(Elf.program_headers()))
    End = std::max<size_t>(End, Segment.p_vaddr + Segment.p_memsz);
  if (End == 0)
    return hipErrorInvalidImage;
  if (const hipError_t Failure =
          allocate(reinterpret_cast<void **>(&M.Base), End))
    return Failure;
  for (const auto &Segment : cantFail(Elf.program_headers()))
    if (Segment.p_type == ELF::PT_LOAD)
      copy(M.Base + Segment.p_vaddr, &M.Bytes[Segment.p_offset],
           Segment.p_filesz);
  for (const object::SectionRef &Section :
       cast<object::ObjectFile>(*M.File).dynamic_relocation_sections())
    for (const object::ELFRelocationRef R : Section.relocations()) {
      const char *Target = M.Base + cantFail(R.getAddend());
      if (R.getType() == ELF::R_AMDGPU_ABS64)
        Target += cantFail(R.getSymbol()->getAddress());
      copy(M.Base + R.getOffset(), static_cast<void *>(&Target), sizeof Target);
    }
  return hipSuccess;
}

/// As HIP does, it takes a bundle's code for the current device.
StringRef chooseCode(const CodeObjects &Found) {
  for (const auto &[Bytes, Target] : Found.Images)
    if (Target.empty() || runsOn(Target, currentGpu() + ":sramecc+:xnack-"))
      return Bytes;
  return "";
}

hipError_t load(hipModule_t *Module, const void *Image) {
  auto M = std::make_unique<ihipModule_t>();
  const char *Start = static_cast<const char *>(Image);
  if (const size_t Size = tune::imageSize(Image)) {
    const std::optional<CodeObjects> Found =
        expectedToOptional(findCodeObjects({{Start, Size}, "image"}));
    if (!Found)
      return hipErrorInvalidImage;
    M->Bytes = chooseCode(*Found);
    if (M->Bytes.empty())
      return hipErrorNoBinaryForGpu;
    M->File.emplace(
        cantFail(object::ELF64LEObjectFile::create({M->Bytes, "image"})));
    if (const hipError_t Failure = place(*M))
      return Failure;
  } else if (StringRef(Start).contains("script:")) {
    M->Bytes = Start;
  } else {
    return hipErrorInvalidImage;
  }
  if (const size_t At = M->Bytes.find("script:"); At != std::string::npos)
    M->Script = &M->Bytes[At] + std::strlen("script:");
  *Module = M.release();
  return hipSuccess;
}

/// Only the dynamic symbols can be found, as with HIP's loader.
std::optional<object::ELFSymbolRef> findSymbol(const ihipModule_t &M,
                                               const Twine &Name) {
  if (M.File)
    for (const object::ELFSymbolRef Symbol :
         M.File->getDynamicSymbolIterators())
      if (cantFail(Symbol.getName()) == Name.str())
        return Symbol;
  return std::nullopt;
}

hipError_t findKernel(hipFunction_t *Kernel, ihipModule_t &M, StringRef Name) {
  const bool IsPretended =
      Name.contains("twice") && StringRef(M.Bytes).contains("script:");
  if (!IsPretended && !findSymbol(M, Name + ".kd"))
    return hipErrorNotFound;
  const auto [Entry, IsNew] =
      M.Kernels.try_emplace(Name.str(), Name.str(), M.Script);
  *Kernel = &Entry->second;
  if (IsNew && !IsPretended)
    (*Kernel)->Code = std::make_unique<execute::Program>(
        *M.File, Name, reinterpret_cast<uintptr_t>(M.Base));
  return hipSuccess;
}

hipError_t findVariable(void **Address, size_t *Bytes, const ihipModule_t &M,
                        StringRef Name) {
  const std::optional<object::ELFSymbolRef> Symbol = findSymbol(M, Name);
  if (!Symbol)
    return hipErrorNotFound;
  MutableArrayRef<char> Place = M.Managed.lookup(Name);
  if (Place.empty())
    Place = {M.Base + cantFail(Symbol->getAddress()), Symbol->getSize()};
  if (Address)
    *Address = Place.data();
  if (Bytes)
    *Bytes = Place.size();
  return hipSuccess;
}

hipError_t loadModule(hipModule_t *Module, const void *Image) {
  if (const hipError_t Failure = load(Module, Image);
      Failure || !(*Module)->File)
    return Failure;
  ihipModule_t &M = **Module;
  for (const object::ELFSymbolRef Symbol :
       M.File->getDynamicSymbolIterators()) {
    StringRef Name = cantFail(Symbol.getName());
    void *Pointer = nullptr, *Storage = nullptr;
    if (!Name.consume_back(".managed") ||
        findVariable(&Pointer, nullptr, M, Name) != hipSuccess ||
        allocate(&Storage, Symbol.getSize(), /*IsSeenByHost=*/true) !=
            hipSuccess)
      continue;
    copy(Storage, M.Base + cantFail(Symbol.getAddress()), Symbol.getSize());
    copy(Pointer, static_cast<void *>(&Storage), sizeof Storage);
    M.Managed[Name] = {static_cast<char *>(Storage), Symbol.getSize()};
  }
  return hipSuccess;
}

/// One source's device code, which is loaded on each device at its first use.
struct FatBinary {
  const void *Image;
  /// Each name is that of a pointer, which gets the address.
  std::vector<std::pair<std::string, void *>> Managed = {};
  std::map<int, hipModule_t> Loaded = {};
};

/// What a host function or a variable's shadow stands for.
struct Registered {
  FatBinary *In = nullptr;
  std::string Name;
};
using Registry = std::map<const void *, Registered>;

/// Null if it cannot be loaded.
hipModule_t moduleOf(const Registered &R) {
  int Device = 0;
  std::ignore = hipGetDevice(&Device);
  if (!R.In)
    return nullptr;
  hipModule_t &M = R.In->Loaded[Device];
  if (!M && load(&M, R.In->Image) == hipSuccess)
    for (const auto &[Name, Storage] : R.In->Managed)
      if (void *Pointer = nullptr;
          findVariable(&Pointer, nullptr, *M, Name) == hipSuccess)
        copy(Pointer, static_cast<const void *>(&Storage), sizeof Storage);
  return M;
}

/// Our archives are a file for each index, whose name starts as the metadata.
std::unique_ptr<MemoryBuffer> readArchive(const void *Metadata,
                                          uint32_t Index) {
  return cantFail(errorOrToExpected(MemoryBuffer::getFile(
      static_cast<const char *>(Metadata) + Twine(Index))));
}

void enrol(void *Binary, const void *Host, const char *Name) {
  std::ignore = call([&] {
    immortal<Registry>()[Host] = {static_cast<FatBinary *>(Binary), Name};
    return hipSuccess;
  });
}

} // namespace

hipFunction_t coexec::hipdouble::functionOf(const void *HostFunction) {
  const Registered &R = immortal<Registry>()[HostFunction];
  hipFunction_t Kernel = nullptr;
  if (hipModule_t M = moduleOf(R))
    std::ignore = findKernel(&Kernel, *M, R.Name);
  return Kernel;
}

hipError_t hipModuleLoadData(hipModule_t *Module, const void *Image) {
  return call([&] { return loadModule(Module, Image); });
}

hipError_t hipModuleLoadDataEx(hipModule_t *Module, const void *Image, unsigned,
                               hipJitOption *, void **) {
  return hipModuleLoadData(Module, Image);
}

hipError_t hipModuleLoad(hipModule_t *Module, const char *Path) {
  return call([&] {
    const auto File = MemoryBuffer::getFile(Path);
    return File ? loadModule(Module, (*File)->getBufferStart())
                : hipErrorFileNotFound;
  });
}

hipError_t hipModuleUnload(hipModule_t Module) {
  return call([&] {
    const hipError_t Waited = synchronizeDevice();
    std::ignore = release(Module->Base);
    delete Module;
    return Waited;
  });
}

hipError_t hipModuleGetFunction(hipFunction_t *Kernel, hipModule_t Module,
                                const char *Name) {
  return call([&] { return findKernel(Kernel, *Module, Name); });
}

hipError_t hipModuleGetGlobal(hipDeviceptr_t *Address, size_t *Bytes,
                              hipModule_t Module, const char *Name) {
  return call([&] { return findVariable(Address, Bytes, *Module, Name); });
}

hipError_t hipFuncGetAttribute(int *Value, hipFunction_attribute Which,
                               hipFunction_t Kernel) {
  const execute::Program *P = Kernel->Code.get();
  *Value = !P ? 0
           : Which == HIP_FUNC_ATTRIBUTE_MAX_THREADS_PER_BLOCK
               ? P->Metadata.MaxWorkgroupSize
           : Which == HIP_FUNC_ATTRIBUTE_NUM_REGS ? P->Gpu.Vgprs + P->Gpu.Agprs
           : Which == HIP_FUNC_ATTRIBUTE_LOCAL_SIZE_BYTES
               ? P->Descriptor.private_segment_fixed_size
           : Which == HIP_FUNC_ATTRIBUTE_SHARED_SIZE_BYTES
               ? P->Metadata.StaticLds
               : 0;
  return hipSuccess;
}

hipError_t hipGetSymbolAddress(void **Address, const void *Shadow) {
  return call([&] {
    const Registered &R = immortal<Registry>()[Shadow];
    hipModule_t M = moduleOf(R);
    return M ? findVariable(Address, nullptr, *M, R.Name)
             : hipErrorInvalidSymbol;
  });
}

hipError_t hipMemcpyToSymbol(const void *Shadow, const void *From, size_t Bytes,
                             size_t Offset, hipMemcpyKind Kind) {
  void *To = nullptr;
  if (const hipError_t Failure = hipGetSymbolAddress(&To, Shadow))
    return Failure;
  return hipMemcpy(static_cast<char *>(To) + Offset, From, Bytes, Kind);
}

hipError_t hipMemcpyFromSymbol(void *To, const void *Shadow, size_t Bytes,
                               size_t Offset, hipMemcpyKind Kind) {
  void *From = nullptr;
  if (const hipError_t Failure = hipGetSymbolAddress(&From, Shadow))
    return Failure;
  return hipMemcpy(To, static_cast<char *>(From) + Offset, Bytes, Kind);
}

// HIP 5's headers declare none of these. Clang calls the last five from each
// source's constructor and destructor.
// NOLINTBEGIN(readability-identifier-naming, bugprone-reserved-identifier)
extern "C" {

hipError_t hipGetFuncBySymbol(hipFunction_t *Kernel, const void *Host) {
  return call([&] {
    *Kernel = functionOf(Host);
    return *Kernel ? hipSuccess : hipErrorInvalidDeviceFunction;
  });
}

hipError_t hipLibraryLoadData(hipModule_t *Library, const void *Image, void *,
                              void **, unsigned, void *, void **, unsigned) {
  return hipModuleLoadData(Library, Image);
}

hipError_t hipLibraryGetKernel(hipFunction_t *Kernel, hipModule_t Library,
                               const char *Name) {
  return hipModuleGetFunction(Kernel, Library, Name);
}

hipError_t hipLibraryGetGlobal(void **Address, size_t *Bytes,
                               hipModule_t Library, const char *Name) {
  return hipModuleGetGlobal(Address, Bytes, Library, Name);
}

int kpack_cache_create(void **Cache) {
  *Cache = &immortal<Registry>();
  return 0;
}

int kpack_load_code_object(void *, const void *Metadata, const char *Path,
                           uint32_t Index, const char *const *Targets, size_t,
                           void **Code, size_t *Bytes) {
  if (*Path != '/' ||
      !StringRef(*Targets).starts_with("amdgcn-amd-amdhsa--" + currentGpu()))
    return 1;
  const std::unique_ptr<MemoryBuffer> File = readArchive(Metadata, Index);
  *Bytes = File->getBufferSize();
  *Code = std::memcpy(std::malloc(*Bytes), File->getBufferStart(), *Bytes);
  return 0;
}

void kpack_free_code_object(void *Code) { std::free(Code); }

void *__hipRegisterFatBinary(const void *Wrapper) {
  struct Layout {
    char Magic[4];
    uint32_t Version;
    const void *Image;
    uintptr_t Index;
  };
  const auto &[Magic, Version, Image, Index] =
      *static_cast<const Layout *>(Wrapper);
  if (StringRef(Magic, 4) != "HIPK")
    return new FatBinary{Image};
  return new FatBinary{readArchive(Image, Index).release()->getBufferStart()};
}

void __hipUnregisterFatBinary(void *Binary) {
  std::ignore = call([&] {
    std::erase_if(immortal<Registry>(),
                  [&](const auto &Entry) { return Entry.second.In == Binary; });
    return hipSuccess;
  });
}

void __hipRegisterFunction(void *Binary, const void *Host, char *,
                           const char *Name, unsigned, void *, void *, void *,
                           void *, int *) {
  enrol(Binary, Host, Name);
}

void __hipRegisterVar(void *Binary, void *Shadow, char *, char *Name, int,
                      size_t, int, int) {
  enrol(Binary, Shadow, Name);
}

void __hipRegisterManagedVar(void *Binary, void **Pointer, void *Initial,
                             const char *Name, size_t Bytes, unsigned) {
  if (hipMallocManaged(Pointer, Bytes, 0) != hipSuccess)
    std::abort();
  std::memcpy(*Pointer, Initial, Bytes);
  static_cast<FatBinary *>(Binary)->Managed.emplace_back(Name, *Pointer);
  enrol(Binary, static_cast<void *>(Pointer), Name);
}
}
// NOLINTEND(readability-identifier-naming, bugprone-reserved-identifier)
