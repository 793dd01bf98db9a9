//===- rtc.cc - A program that compiles its kernels with hipRTC -----------===//
//
//   rtc SOURCE OUTPUT THREADS OPTION...
//
// Each thread writes its code object to OUTPUT and its number, and prints the
// lowered name of kernel<float>. Under -fgpu-rdc it has hipRTC link.
//
//===----------------------------------------------------------------------===//

#include <algorithm>
#include <csignal>
#include <cstdio>
#include <fstream>
#include <hip/hip_version.h>
#include <hip/hiprtc.h>
#include <sstream>
#include <thread>
#include <vector>

#if HIP_VERSION_MAJOR < 6 // Debian 12's header is older than these.
using hiprtcLinkState = struct ihiprtcLinkState *;
constexpr int HIPRTC_JIT_INPUT_LLVM_BITCODE = 100;
extern "C" {
hiprtcResult hiprtcGetBitcodeSize(hiprtcProgram, size_t *);
hiprtcResult hiprtcGetBitcode(hiprtcProgram, char *);
hiprtcResult hiprtcLinkCreate(unsigned, int *, void **, hiprtcLinkState *);
hiprtcResult hiprtcLinkAddData(hiprtcLinkState, int, void *, size_t,
                               const char *, unsigned, int *, void **);
hiprtcResult hiprtcLinkComplete(hiprtcLinkState, void **, size_t *);
}
#endif

static void check(hiprtcResult Result) {
  if (Result == HIPRTC_SUCCESS)
    return;
  std::puts(hiprtcGetErrorString(Result));
  std::exit(1);
}

static std::string linked(hiprtcProgram Program) {
  size_t Size = 0;
  check(hiprtcGetBitcodeSize(Program, &Size));
  std::string Bitcode(Size, 0);
  check(hiprtcGetBitcode(Program, Bitcode.data()));
  hiprtcLinkState Link;
  void *Code = nullptr;
  check(hiprtcLinkCreate(0, nullptr, nullptr, &Link));
  check(hiprtcLinkAddData(Link, HIPRTC_JIT_INPUT_LLVM_BITCODE, Bitcode.data(),
                          Size, "", 0, nullptr, nullptr));
  check(hiprtcLinkComplete(Link, &Code, &Size));
  return std::string(static_cast<char *>(Code), Size);
}

static void compile(const std::string &Source, const std::string &Output,
                    std::vector<const char *> Options) {
  const char *Header = "#define SUMS 16", *HeaderName = "sums.h";
  const char *Expression = "kernel<float>", *Lowered = nullptr;
  hiprtcProgram Program;
  check(hiprtcCreateProgram(&Program, Source.c_str(), nullptr, 1, &Header,
                            &HeaderName));
  check(hiprtcAddNameExpression(Program, Expression));
  check(hiprtcCompileProgram(Program, Options.size(), Options.data()));
  check(hiprtcGetLoweredName(Program, Expression, &Lowered));
  std::puts(Lowered);
  size_t Size = 0;
  check(hiprtcGetCodeSize(Program, &Size));
  std::string Code(Size, 0);
  if (std::count(Options.begin(), Options.end(), std::string("-fgpu-rdc")))
    Code = linked(Program);
  else
    check(hiprtcGetCode(Program, Code.data()));
  check(hiprtcDestroyProgram(&Program));
  std::ofstream(Output) << Code;
}

int main(int Count, char **Arguments) {
  // As servers do, which leaves no child's status to wait for.
  std::signal(SIGCHLD, SIG_IGN);
  std::stringstream Source;
  Source << std::ifstream(Arguments[1]).rdbuf();
  std::vector<std::thread> Threads;
  for (int I = 0; I < std::stoi(Arguments[3]); ++I)
    Threads.emplace_back(
        compile, Source.str(), Arguments[2] + std::to_string(I),
        std::vector<const char *>(Arguments + 4, Arguments + Count));
  for (std::thread &Thread : Threads)
    Thread.join();
}
