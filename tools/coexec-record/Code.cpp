//===- Code.cpp - The code object and symbol behind each kernel -----------===//
//
// PyTorch registers tens of thousands of kernels and launches few. So we only
// note where each is, and tell the recorder of it at its first launch.
//
//===----------------------------------------------------------------------===//

#include "Recorder.h"
#include "coexec/Tune/Recording/ImageSize.h"
#include "coexec/Tune/Worker/HipAbi.h"
#include <climits>
#include <dlfcn.h>
#include <fcntl.h>
#include <link.h>
#include <sys/mman.h>
#include <unordered_map>

namespace coexec::record {
namespace {

struct Kernel {
  std::shared_ptr<Image> In;
  const char *Symbol;
  std::string OwnSymbol = {}; ///< Unless the program's text lasts.
  std::map<int, std::shared_ptr<KernelOnDevice>> OnDevices = {};
};

struct Registry {
  std::unordered_map<const void *, std::shared_ptr<Image>> Images;
  std::unordered_map<const void *, std::shared_ptr<Kernel>> Kernels;
};
Registry &registry() { return immortal<Registry>(); }

template <typename Map>
Map::mapped_type lookUp(const Map &All, const typename Map::key_type &Key) {
  const auto Found = All.find(Key);
  return Found == All.end() ? typename Map::mapped_type() : Found->second;
}

std::string realPath(const char *Path) {
  char Whole[PATH_MAX];
  return realpath(Path, Whole) ? Whole : Path;
}

std::string fileHolding(const void *Address) {
  Dl_info Unused;
  link_map *Holder = nullptr;
  if (!dladdr1(Address, &Unused, reinterpret_cast<void **>(&Holder),
               RTLD_DL_LINKMAP))
    return "";
  return realPath(*Holder->l_name ? Holder->l_name : "/proc/self/exe");
}

std::shared_ptr<Image> copyOf(const void *Data) {
  auto Copy = std::make_shared<Image>();
  const size_t Bytes = tune::imageSize(Data);
  if (void *Own = Bytes ? std::malloc(Bytes) : nullptr) {
    Copy->Start = {static_cast<char *>(std::memcpy(Own, Data, Bytes)),
                   std::free};
    Copy->Bytes = Bytes;
  }
  return Copy;
}

/// A mapping costs no memory, and lasts if the file is removed. Only send()
/// reads it, which fails instead of faulting if the file has been cut short.
std::shared_ptr<Image> mappingOf(const char *Path) {
  auto Mapped = std::make_shared<Image>();
  Mapped->Path = realPath(Path);
  const int File = open(Path, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
  if (File < 0)
    return Mapped;
  const size_t Bytes = lseek(File, 0, SEEK_END);
  if (void *Start = mmap(nullptr, Bytes, PROT_READ, MAP_PRIVATE, File, 0);
      Start != MAP_FAILED) {
    Mapped->Start = {static_cast<char *>(Start),
                     [Bytes](char *Last) { munmap(Last, Bytes); }};
    Mapped->Bytes = Bytes;
  }
  close(File);
  return Mapped;
}

void addImage(void *Handle, const std::shared_ptr<Image> &New,
              bool IsLibrary = false) {
  New->Handle = Handle;
  New->IsLibrary = IsLibrary;
  New->Handles = {Handle};
  const auto Held = lockState();
  registry().Images[Handle] = New;
}

void removeImage(const void *Handle) {
  const auto Held = lockState();
  auto &[Images, Kernels] = registry();
  const std::shared_ptr<Image> Old = lookUp(Images, Handle);
  if (!Old)
    return;
  for (const void *Each : Old->Handles) {
    if (lookUp(Images, Each) == Old)
      Images.erase(Each);
    if (const auto K = lookUp(Kernels, Each); K && K->In == Old)
      Kernels.erase(Each);
  }
}

/// As in HIP, the first of the sources that share a host function has it.
void addKernel(const void *Handle, const void *ImageHandle,
               const char *Symbol) {
  const auto Held = lockState();
  const std::shared_ptr<Image> In = lookUp(registry().Images, ImageHandle);
  if (!In || registry().Kernels.contains(Handle))
    return;
  auto New = std::make_shared<Kernel>(Kernel{In, Symbol});
  if (!In->Wrapper)
    New->Symbol = New->OwnSymbol.assign(Symbol).c_str();
  registry().Kernels[Handle] = std::move(New);
  In->Handles.push_back(Handle);
}

void addAlias(const void *Alias, const void *Original) {
  const auto Held = lockState();
  auto &[Images, Kernels] = registry();
  if (const auto K = lookUp(Kernels, Original);
      K && Kernels.emplace(Alias, K).second)
    K->In->Handles.push_back(Alias);
  if (const auto In = lookUp(Images, Original);
      In && Images.emplace(Alias, In).second)
    In->Handles.push_back(Alias);
}

void addVariable(const void *ImageHandle, const char *Name, Image::Variable V) {
  const auto Held = lockState();
  if (const auto In = lookUp(registry().Images, ImageHandle))
    In->Registered.emplace(Name, V);
}

std::string targetOf(int Device) {
  using namespace tune::hip;
  for (const PropertiesLayout &Layout : {Rocm6Properties, Rocm5Properties})
    if (void *Get = findReal(Layout.Symbol)) {
      std::vector<char> Properties(MaxPropertiesBytes);
      reinterpret_cast<int (*)(void *, int)>(Get)(Properties.data(), Device);
      return &Properties[Layout.ArchNameOffset];
    }
  return "";
}

/// Returns the recorder's number for it.
std::optional<uint64_t> sendImage(const Image &In, int Device) {
  ImageRequest About = {targetOf(Device), In.Path, ""};
  std::string_view Bytes = {In.Start.get(), In.Bytes};
  std::string Unpacked;
  if (const FatBinaryWrapper *W = In.Wrapper) {
    About.Origin = fileHolding(W);
    if (W->Magic == FatBinaryWrapper::KpackMagic) {
      About.Failure = readKpack(*W, About.Origin, About.Target, Unpacked);
      Bytes = Unpacked;
    } else {
      Bytes = {static_cast<const char *>(W->Image), tune::imageSize(W->Image)};
    }
  }
  uint64_t Number = 0;
  const std::unique_ptr<Connection> Recorder = ask(Request::Image);
  if (Recorder->send(About) && Recorder->sendText(Bytes) &&
      Recorder->receive(Number))
    return Number;
  return std::nullopt;
}

KernelPlan askForPlan(const Kernel &K, int Device) {
  std::optional<uint64_t> Number;
  if (const auto Held = lockState(); K.In->Numbers.contains(Device))
    Number = K.In->Numbers[Device];
  if (!Number)
    Number = sendImage(*K.In, Device);
  if (!Number)
    return {};
  {
    const auto Held = lockState();
    K.In->Numbers[Device] = *Number;
  }
  KernelPlan Plan;
  const std::unique_ptr<Connection> Recorder = ask(Request::Kernel);
  return Recorder->send(*Number, std::string(K.Symbol)) &&
                 Recorder->receive(Plan)
             ? Plan
             : KernelPlan();
}

} // namespace

std::shared_ptr<KernelOnDevice> findKernel(const void *Function, int Device) {
  auto Held = lockState();
  const std::shared_ptr<Kernel> K = lookUp(registry().Kernels, Function);
  if (!K)
    return nullptr;
  if (auto Known = lookUp(K->OnDevices, Device))
    return Known;
  Held.unlock();
  auto New = std::make_shared<KernelOnDevice>(
      KernelOnDevice{K->In, askForPlan(*K, Device)});
  Held.lock();
  return K->OnDevices.emplace(Device, std::move(New)).first->second;
}

Span findVariable(const Image &In, const std::string &Name) {
  void *Address = nullptr;
  size_t Bytes = 0;
  Status Result = NotSupported;
  if (!In.Wrapper) {
    Result = In.IsLibrary ? REAL(hipLibraryGetGlobal)(&Address, &Bytes,
                                                      In.Handle, Name.c_str())
                          : REAL(hipModuleGetGlobal)(&Address, &Bytes,
                                                     In.Handle, Name.c_str());
  } else if (const auto Found = In.Registered.find(Name);
             Found != In.Registered.end()) {
    const Image::Variable &V = Found->second;
    if (V.IsManaged)
      return {*static_cast<uint64_t *>(V.Shadow), V.Bytes};
    Bytes = V.Bytes;
    Result = REAL(hipGetSymbolAddress)(&Address, V.Shadow);
  }
  return Result == Success ? Span{reinterpret_cast<uint64_t>(Address), Bytes}
                           : Span();
}

} // namespace coexec::record

using namespace coexec::record;

// NOLINTBEGIN(readability-identifier-naming, bugprone-reserved-identifier)

STAND_IN void *__hipRegisterFatBinary(const void *Wrapper) {
  void *Handle = REAL(__hipRegisterFatBinary)(Wrapper);
  if (Handle) {
    const auto New = std::make_shared<Image>();
    New->Wrapper = static_cast<const FatBinaryWrapper *>(Wrapper);
    addImage(Handle, New);
  }
  return Handle;
}

STAND_IN void __hipUnregisterFatBinary(void *Handle) {
  removeImage(Handle);
  REAL(__hipUnregisterFatBinary)(Handle);
}

STAND_IN void __hipRegisterFunction(void *Handle, const void *Host,
                                    char *Unused, const char *Symbol,
                                    unsigned Limit, void *Thread, void *Group,
                                    void *Block, void *Grid, int *Wave) {
  REAL(__hipRegisterFunction)(Handle, Host, Unused, Symbol, Limit, Thread,
                              Group, Block, Grid, Wave);
  addKernel(Host, Handle, Symbol);
}

STAND_IN void __hipRegisterVar(void *Handle, void *Shadow, char *Name,
                               char *DeviceName, int IsExternal, size_t Bytes,
                               int IsConstant, int IsGlobal) {
  REAL(__hipRegisterVar)(Handle, Shadow, Name, DeviceName, IsExternal, Bytes,
                         IsConstant, IsGlobal);
  addVariable(Handle, Name, {Shadow, Bytes, /*IsManaged=*/false});
}

STAND_IN void __hipRegisterManagedVar(void *Handle, void *Pointer,
                                      void *Initial, const char *Name,
                                      size_t Bytes, unsigned Alignment) {
  REAL(__hipRegisterManagedVar)(Handle, Pointer, Initial, Name, Bytes,
                                Alignment);
  addVariable(Handle, Name, {Pointer, Bytes, /*IsManaged=*/true});
}

AFTER(hipModuleLoad, (void **Module, const char *Path), (Module, Path),
      addImage(*Module, mappingOf(Path)))
AFTER(hipModuleLoadData, (void **Module, const void *Data), (Module, Data),
      addImage(*Module, copyOf(Data)))
AFTER(hipModuleLoadFatBinary, (void **Module, const void *Data), (Module, Data),
      addImage(*Module, copyOf(Data)))
AFTER(hipModuleLoadDataEx,
      (void **Module, const void *Data, unsigned Count, void *Keys,
       void **Values),
      (Module, Data, Count, Keys, Values), addImage(*Module, copyOf(Data)))
AFTER(hipLibraryLoadData,
      (void **Library, const void *Data, void *Keys, void **Values,
       unsigned Count, void *OwnKeys, void **OwnValues, unsigned OwnCount),
      (Library, Data, Keys, Values, Count, OwnKeys, OwnValues, OwnCount),
      addImage(*Library, copyOf(Data), /*IsLibrary=*/true))
AFTER(hipLibraryLoadFromFile,
      (void **Library, const char *Path, void *Keys, void **Values,
       unsigned Count, void *OwnKeys, void **OwnValues, unsigned OwnCount),
      (Library, Path, Keys, Values, Count, OwnKeys, OwnValues, OwnCount),
      addImage(*Library, mappingOf(Path), /*IsLibrary=*/true))

AFTER(hipModuleGetFunction, (void **Function, void *Module, const char *Symbol),
      (Function, Module, Symbol), addKernel(*Function, Module, Symbol))
AFTER(hipLibraryGetKernel, (void **Handle, void *Library, const char *Symbol),
      (Handle, Library, Symbol), addKernel(*Handle, Library, Symbol))
AFTER(hipGetFuncBySymbol, (void **Function, const void *Host), (Function, Host),
      addAlias(*Function, Host))
AFTER(hipKernelGetFunction, (void **Function, void *Handle), (Function, Handle),
      addAlias(*Function, Handle))
AFTER(hipLibraryGetModule, (void **Module, void *Library), (Module, Library),
      addAlias(*Module, Library))

// Once HIP has unloaded them, another thread may be given the same handles.

STAND_IN Status hipModuleUnload(void *Module) {
  removeImage(Module);
  return REAL(hipModuleUnload)(Module);
}

STAND_IN Status hipLibraryUnload(void *Library) {
  removeImage(Library);
  return REAL(hipLibraryUnload)(Library);
}

// NOLINTEND(readability-identifier-naming, bugprone-reserved-identifier)
