//===- SimulatedGpu.cpp - A GPU whose constants a test has planted --------===//
//
// It stands in front of the HIP double, which executes the shipped kernels. A
// microbenchmark is answered by simulating its loops. $SIMULATED_MODEL names
// the model file for that, and $SIMULATED_GPU has settings such as
// "noise=0.01":
//
//   noise=N      Each reading is off by about this share.
//   clock=N      The counter counts so many ticks for a clock of the shader.
//   matrix=GPU   Matrix instructions take as long as on that GPU.
//   crash=WORD   A benchmark with this word in its code ends the process.
//   wrong=NAME   The third build of this kernel in a process changes its input.
//   execute=1    The interpreter runs the benchmarks, and counts instructions.
//   name=TEXT    The device's name.
//
// $SIMULATED_SECRET is its PCI bus, and what it prints when it crashes. Each
// code object is saved in the folder $SIMULATED_CODE.
//
//===----------------------------------------------------------------------===//

#include <hip/hip_runtime_api.h>
// It needs the header above.
#include <hip/hip_ext.h>

#include "coexec/Code/HotPath.h"
#include "coexec/Model/ModelFile.h"
#include "coexec/Model/Simulation/Simulator.h"
#include "coexec/Object/CodeObject.h"
#include "coexec/Support/Digest.h"
#include "coexec/Support/System/Files.h"
#include "llvm/ADT/StringExtras.h"
#include <dlfcn.h>
#include <elf.h>
#include <random>

using namespace coexec;
using namespace llvm;

namespace {

/// The double's function of the same symbol, which may be a mangled one.
template <typename Function> Function *inDouble(Function *Ours) {
  Dl_info Info;
  dladdr(reinterpret_cast<void *>(Ours), &Info);
  return reinterpret_cast<Function *>(dlsym(RTLD_NEXT, Info.dli_sname));
}

constexpr int ComputeUnits = 2;
constexpr uint64_t FirstCacheBytes = 32 << 10, L2Bytes = 4 << 20;

StringRef variable(const char *Name) { return std::getenv(Name); }

StringRef setting(StringRef Name) {
  for (const StringRef Word : split(variable("SIMULATED_GPU"), ' '))
    if (Word.split('=').first == Name)
      return Word.split('=').second;
  return "";
}

double number(StringRef Name, double Default) {
  return setting(Name).empty() ? Default : std::stod(setting(Name).str());
}

struct BenchmarkArguments {
  uint32_t *Clocks;
  void *Data;
  uint32_t Trips;
};

StringRef LastImage;
Kernel Benchmark;
hipFunction_t BenchmarkFunction = nullptr;
bool WasExecuted = false;
bool WasFlushed = false;
std::vector<hipFunction_t> Suspects;
std::mt19937 Random;

/// Which level answers follows from the size of the buffer, as in hardware.
Gpu withMemoryFor(Gpu G, const BenchmarkArguments &Given, bool IsAlone) {
  void *Start = nullptr;
  size_t Bytes = 0;
  std::ignore = hipMemGetAddressRange(&Start, &Bytes, Given.Data);
  const bool IsRdna = G.Isa == Family::Rdna3 || G.Isa == Family::Rdna4;
  // What one wave reads would still be in L2 from the launch before.
  if (Bytes > L2Bytes && (WasFlushed || !IsAlone))
    G.Memory = G.HbmMemory;
  else if (Bytes <= FirstCacheBytes && !IsRdna)
    G.Memory = {30, 0, 1e6};
  else if (Bytes <= FirstCacheBytes || !IsRdna)
    G.Memory = G.CachedMemory;
  if (IsAlone)
    G.Memory = {G.Memory.IdleLatency ? G.Memory.IdleLatency : G.Memory.Latency,
                0, 1e6};
  return G;
}

void simulate(const BenchmarkArguments &Given, unsigned Groups,
              unsigned Items) {
  const unsigned Waves = divideCeil(Items / Benchmark.Model.WaveSize, 4);
  const Gpu G = withMemoryFor(Benchmark.Model, Given, Groups == 1);
  const ControlFlow Flow(Benchmark.Final);
  std::vector<double> Clocks;
  for (const HotPath &Loop : findHotPaths(G, Flow, Benchmark.Code, {{}, 1}))
    if (Loop.Of->Height == 0)
      Clocks.push_back(sustainedCycles(G, Loop.Steps, {{1, Waves}, 20, 40}) /
                       Loop.Iterations * Waves * Given.Trips *
                       G.ClocksPerCycle);
  constexpr double Overhead = 900;
  std::vector<uint32_t> Words;
  for (unsigned Word = 0; Word < 32 * Groups; ++Word) {
    // Caches start cold, and now and then another process takes the GPU.
    const double Slowdown = Word % 32 < 2 || Word % 32 == 21 ? 3 : 1;
    const double Noise =
        number("noise", 0) * std::normal_distribution()(Random);
    Words.push_back((Overhead + Clocks.at(Word % 2)) * Slowdown * (1 + Noise) *
                    number("clock", 1));
    // A counter of 20 bits wraps in some loops.
    if (G.Isa == Family::Rdna3 && Word % 3 == 0)
      Words.back() -= 1 << 20;
  }
  std::ignore =
      hipMemcpy(Given.Clocks, Words.data(), Words.size() * sizeof(uint32_t),
                hipMemcpyHostToDevice);
}

/// All trips would take the interpreter minutes, so the clocks are scaled up.
hipError_t executeOneTrip(BenchmarkArguments &Given, unsigned Groups,
                          function_ref<hipError_t()> Execute) {
  const uint32_t Trips = std::exchange(Given.Trips, 1);
  const hipError_t Result = Execute();
  Given.Trips = Trips;
  std::vector<uint32_t> Words(size_t{32} * Groups);
  const size_t Bytes = Words.size() * sizeof(uint32_t);
  std::ignore = hipMemcpy(Words.data(), Given.Clocks, Bytes, hipMemcpyDefault);
  for (uint32_t &Word : Words)
    Word *= Trips;
  std::ignore = hipMemcpy(Given.Clocks, Words.data(), Bytes, hipMemcpyDefault);
  return Result;
}

} // namespace

hipError_t hipGetDeviceProperties(hipDeviceProp_t *Properties, int Index) {
  const hipError_t Result = inDouble(hipGetDeviceProperties)(Properties, Index);
  if (!setting("name").empty())
    std::strcpy(Properties->name, setting("name").str().c_str());
  return Result;
}

hipError_t hipDeviceGetPCIBusId(char *Text, int Size, int) {
  std::snprintf(Text, Size, "%s", variable("SIMULATED_SECRET").str().c_str());
  return hipSuccess;
}

hipError_t hipDeviceGetAttribute(int *Value, hipDeviceAttribute_t Which,
                                 int Index) {
  const hipError_t Result =
      inDouble(hipDeviceGetAttribute)(Value, Which, Index);
  if (Which == hipDeviceAttributeMultiprocessorCount)
    *Value = ComputeUnits;
  return Result;
}

/// Gigabytes of untouched memory are zeros already.
hipError_t hipMemsetAsync(void *To, int Value, size_t Bytes,
                          hipStream_t Stream) {
  WasFlushed = true;
  return Bytes > L2Bytes ? hipSuccess
                         : inDouble(hipMemsetAsync)(To, Value, Bytes, Stream);
}

hipError_t hipModuleLoadData(hipModule_t *Module, const void *Image) {
  const auto *Header = static_cast<const Elf64_Ehdr *>(Image);
  LastImage = {static_cast<const char *>(Image),
               Header->e_shoff + size_t{Header->e_shnum} * Header->e_shentsize};
  if (const StringRef Folder = variable("SIMULATED_CODE"); !Folder.empty())
    cantFail(writeFile((Folder + "/" + digestOf(LastImage)).str(), LastImage));
  return inDouble(hipModuleLoadData)(Module, Image);
}

hipError_t hipModuleGetFunction(hipFunction_t *Function, hipModule_t Module,
                                const char *Name) {
  const hipError_t Result =
      inDouble(hipModuleGetFunction)(Function, Module, Name);
  if (Name == setting("wrong"))
    Suspects.push_back(*Function);
  BenchmarkFunction = nullptr;
  if (Result != hipSuccess || !StringRef(Name).starts_with("benchmark"))
    return Result;
  Gpu G = cantFail(applyModelFile(*cantFail(gpuOfCodeObject(LastImage)),
                                  variable("SIMULATED_MODEL")));
  if (const Gpu *Other = findGpu(setting("matrix")))
    G.Matrix = Other->Matrix;
  KernelFile Read;
  cantFail(readCodeObject(LastImage, G, Read,
                          [&](StringRef Symbol) { return Symbol == Name; }));
  Benchmark = Read.Kernels.at(0);
  BenchmarkFunction = *Function;
  WasExecuted = false;
  return hipSuccess;
}

hipError_t hipExtModuleLaunchKernel(hipFunction_t Function, uint32_t ItemsX,
                                    uint32_t ItemsY, uint32_t ItemsZ,
                                    uint32_t X, uint32_t Y, uint32_t Z,
                                    size_t Lds, hipStream_t Stream,
                                    void **Pointers, void **Extra,
                                    hipEvent_t Start, hipEvent_t Stop,
                                    uint32_t Flags) {
  const auto Execute = [&] {
    return inDouble(hipExtModuleLaunchKernel)(Function, ItemsX, ItemsY, ItemsZ,
                                              X, Y, Z, Lds, Stream, Pointers,
                                              Extra, Start, Stop, Flags);
  };
  if (Suspects.size() == 3 && Function == Suspects.back())
    std::ignore = hipMemset(*static_cast<void **>(Extra[1]), 0x55, 2);
  if (Function != BenchmarkFunction)
    return Execute();
  const StringRef Fatal = setting("crash");
  if (!Fatal.empty() && any_of(Benchmark.Lines, [&](const Listing &Line) {
        return StringRef(Line.Text).contains(Fatal);
      })) {
    errs() << "Memory access fault on " << variable("SIMULATED_SECRET") << '\n';
    std::abort();
  }
  auto &Given = *static_cast<BenchmarkArguments *>(Extra[1]);
  if (setting("execute").empty())
    simulate(Given, ItemsX / X, X);
  else if (!std::exchange(WasExecuted, true))
    return executeOneTrip(Given, ItemsX / X, Execute);
  WasFlushed = false;
  return hipSuccess;
}

/// So long a time keeps the warm-up short.
hipError_t hipEventElapsedTime(float *Milliseconds, hipEvent_t Start,
                               hipEvent_t Stop) {
  *Milliseconds = 100;
  return BenchmarkFunction
             ? hipSuccess
             : inDouble(hipEventElapsedTime)(Milliseconds, Start, Stop);
}
