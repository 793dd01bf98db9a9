//===- Main.cpp - The Triton package's helper for measuring ---------------===//
//
// Only the user's process can launch a kernel on its real arguments, so under
// COEXEC_TRITON=measure Python makes the launches. This program does the rest.
// Its commands are for the package of the same release, and may change.
//
//===----------------------------------------------------------------------===//

#include "Effects.h"
#include "Rounding.h"
#include "coexec/Support/System/Files.h"
#include "coexec/Support/System/Tool.h"
#include "coexec/Tune/Run/Statistics.h"
#include "coexec/Tune/Worker/Rounds.h"
#include "llvm/IRReader/IRReader.h"
#include "llvm/Support/InitLLVM.h"
#include "llvm/Support/SourceMgr.h"
#include <iostream>
#include <sysexits.h>

using namespace coexec;
using namespace coexec::measure;
using namespace coexec::tune;
using namespace llvm;

namespace {

constexpr StringRef Usage =
    "the package coexec_triton starts this program, as one of:\n"
    "  coexec-measure effects IR-FILE\n"
    "      prints what the kernel reads and writes\n"
    "  coexec-measure compare FLOAT-TYPE FILE REFERENCE-FILE\n"
    "      prints whether they differ only by rounding\n"
    "  coexec-measure time GPU\n"
    "      prints 'BUILD LAUNCHES BYTES-TO-FLUSH' and reads the microseconds,\n"
    "      again and again, and then prints the verdict";

constexpr uint64_t MaxMebibytes = 2048;
/// The user's program waits for the rounds, so a long kernel gets the fewest.
constexpr double RoundsMicroseconds = 2e6;

void print(const json::Value &Value) { outs() << toJsonText(Value) << '\n'; }

void printEffects(StringRef Path) {
  LLVMContext Context;
  SMDiagnostic Problem;
  const std::unique_ptr<Module> M = parseIRFile(Path, Problem, Context);
  if (!M)
    exitWithError("the IR cannot be read: " + Problem.getMessage());
  print(orExit(findEffects(*M)));
}

void compareFiles(StringRef TypeName, StringRef Path, StringRef ReferencePath) {
  const Element Type = orExit(decodeJson<Element>(TypeName, "the type"));
  const FileContents Actual = orExit(openFile(Path, MaxMebibytes));
  const FileContents Reference = orExit(openFile(ReferencePath, MaxMebibytes));
  if (isInteger(Type) || Actual->getBufferSize() != Reference->getBufferSize())
    exitWithError("the files must hold equally many floats");
  print(
      differsOnlyByRounding(Type, Actual->getBuffer(), Reference->getBuffer()));
}

/// The builds are Triton's, a second copy of it, and ours.
void timeBuilds(StringRef Gpu) {
  const auto Ask = [&](size_t Build, unsigned Launches, bool Cold) {
    outs() << Build << ' ' << Launches << ' '
           << (Cold ? flushBytes(Gpu, /*L2Bytes=*/0) : 0) << '\n';
    outs().flush();
    double Microseconds = 0;
    if (!(std::cin >> Microseconds))
      exitWithError("the caller has not timed the launch");
    return Microseconds;
  };
  JobReply Samples;
  const std::array Lists = {&Samples.Baseline, &Samples.Control,
                            &Samples.Candidate};
  TimingMethod Method;
  Rounds Timing(Method, Lists.size(), Ask);
  if (Timing.warmUp() * Lists.size() * Method.Rounds > RoundsMicroseconds)
    Method.Rounds = MinRounds;
  if (!Timing.sample(Lists))
    exitWithError("the kernel is too short for HIP's events");
  const TimingComparison Found = compareTimings(Samples);
  print(json::Object{{"method", Method.describe()},
                     {"verdict", Found.Change},
                     {"speedup", Found.Speedup},
                     {"control", Found.Control},
                     {"triton_microseconds", medianOf(Samples.Baseline)},
                     {"microseconds", medianOf(Samples.Candidate)}});
}

} // namespace

int main(int Count, char **Arguments) {
  const InitLLVM Init(Count, Arguments);
  const std::vector<StringRef> Args(Arguments + 1, Arguments + Count);
  const auto Run = [&] {
    if (Args.size() == 2 && Args[0] == "effects")
      printEffects(Args[1]);
    else if (Args.size() == 4 && Args[0] == "compare")
      compareFiles(Args[1], Args[2], Args[3]);
    else if (Args.size() == 2 && Args[0] == "time")
      timeBuilds(Args[1]);
    else
      exitWithError(Usage);
    return 0;
  };
  return runTool("coexec-measure", Run, EX_TEMPFAIL);
}
