//===- RunTime.cpp - Compiles that a program runs itself ------------------===//

#include "RunTime.h"
#include "Caches/Caching.h"
#include "Options.h"
#include "ResultCache.h"
#include "RunTimeIr.h"
#include "Summary.h"
#include "coexec/Compile/Producers.h"
#include "coexec/Compile/Screening.h"
#include "coexec/Launch/BackEndFlags.h"
#include "coexec/Support/Digest.h"
#include "coexec/Support/System/Files.h"
#include "coexec/Support/System/Interception.h"
#include "coexec/Support/System/Tool.h"
#include "llvm/Support/FormatVariadic.h"
#include "llvm/Support/Path.h"
#include <unistd.h>

using namespace coexec::launch;
using namespace llvm;

namespace coexec {
namespace {

/// Exits if the program has gone.
std::string receive() {
  uint64_t Size = 0;
  if (std::fread(&Size, sizeof Size, 1, stdin) != 1 || Size > MaxBinaryBytes)
    std::exit(1);
  std::string Message(Size, '\0');
  if (std::fread(Message.data(), 1, Size, stdin) != Size)
    std::exit(1);
  return Message;
}

void send(char Kind, StringRef Bytes) {
  const uint64_t Size = Bytes.size() + 1;
  raw_fd_ostream OS(STDIN_FILENO, /*shouldClose=*/false);
  OS.write(reinterpret_cast<const char *>(&Size), sizeof Size) << Kind << Bytes;
  OS.flush();
  OS.clear_error();
}

Expected<RunTimeIr> askForIr(const RunTimeRival &Rival) {
  std::string Flags;
  for (const StringRef Flag : RunTimeIr::Flags)
    Flags += Flag.str() + '\0';
  send(AsksForIr, Flags);
  Expected<RunTimeIr> Ir = RunTimeIr::read(receive());
  if (Ir || !Rival.HasDebugInfo)
    return Ir;
  // ROCm describes variables in records that LLVM does not have.
  consumeError(Ir.takeError());
  send(AsksForIr, Flags + "-gline-tables-only" + '\0');
  return RunTimeIr::read(receive());
}

/// \p Theirs lacks only its files.
Expected<RunTimeResult> generate(const RunTimeIr &Ir, StringRef Object,
                                 Entry Theirs, const Options &Asked,
                                 const std::string &Directory) {
  if (Directory.empty())
    return createStringError("there is no temporary directory; set TMPDIR");
  Theirs.Bitcode = Directory + "/optimised.bc";
  Theirs.Object = Directory + "/object";
  if (Error E = joinErrors(writeFile(Theirs.Bitcode, Ir.Bitcode),
                           writeFile(Theirs.Object, Object)))
    return E;
  RunTimeResult Result;
  // The program's own output is no place for a compiler's messages.
  std::string Messages;
  if (Error E = compete(Theirs, Asked, Messages).moveInto(Result.Report))
    return E;
  if (Result.Report.TakesOurs)
    if (Error E = readFile(Theirs.Object, MaxBinaryBytes >> 20)
                      .moveInto(Result.Object))
      return E;
  return Result;
}

Expected<RunTimeResult> judge(StringRef Object, const RunTimeRival &Rival,
                              const Screening &Screened, const Request &Compile,
                              const std::string &Directory) {
  const Options &Asked = Compile.Asked;
  if (Error E = checkProducer(Rival.Version, Asked.AllowForks, Rival.Gpu))
    return E;
  RunTimeIr Ir;
  BackEndJob Ours;
  if (Error E = askForIr(Rival).moveInto(Ir))
    return E;
  if (Error E = translateJob(Ir.Job).moveInto(Ours))
    return E;
  // comgr's back end cannot be run alone, to see whether such a flag matters.
  if (!Ours.Unknown.empty())
    return createStringError("our back end does not know the flag '" +
                             Ours.Unknown.front() + "'");
  append_range(Ours.Flags, Ours.ForLlvm);
  // The source and the options would not do, since they name headers.
  BuildInputs Inputs = inputsOf(Compile.Flags);
  append_range(Inputs.Facts, Ours.Flags);
  Inputs.Facts.insert(Inputs.Facts.end(),
                      {Ir.Digest, Rival.Version, digestOf(Rival.Instructions)});
  const std::string Key = Inputs.digest();
  if (!writesSideFiles(Compile.Flags))
    if (std::optional<RunTimeResult> Stored = loadResult(Key))
      return std::move(*Stored);
  Expected<RunTimeResult> Result = generate(
      Ir, Object, {"", "", Ours.Flags, Rival.Version, Screened.Kernels}, Asked,
      Directory);
  if (Result)
    storeResult(Key, *Result);
  return Result;
}

/// Where ours cannot be made, the report has that as its reason.
RunTimeResult improve(StringRef Object, RunTimeRival &Rival,
                      const Request &Compile, const std::string &Directory) {
  const Options &Asked = Compile.Asked;
  Screening Screened;
  RunTimeResult Result;
  Error Fault = RunTimeRival::read(Object).moveInto(Rival);
  if (!Fault)
    Fault =
        screen(Object, Rival.Gpu, Asked.Tuned, Asked.Force).moveInto(Screened);
  if (!Fault && !Screened.Obstacle.empty())
    Fault = createStringError(Screened.Obstacle);
  if (!Fault)
    Fault = judge(Object, Rival, Screened, Compile, Directory).moveInto(Result);
  if (Fault)
    Result.Report = {.Reason = toString(std::move(Fault)),
                     .Violation = Screened.Rival.findViolation()};
  return Result;
}

} // namespace

int serveRunTimeCompile(const CommandLine &Flags,
                        const std::string &Directory) {
  const std::string Name = receive(), Object = receive();
  RunTimeRival Rival;
  const RunTimeResult Result =
      improve(Object, Rival, {readOptions(Flags), Flags, {}}, Directory);
  // comgr counts a name's NUL.
  const StringRef Source = sys::path::filename(StringRef(Name).rtrim('\0'));
  addToSummary(formatv("hipRTC's {0}{1}{2}", Source,
                       Rival.Gpu.empty() ? "" : " for ", Rival.Gpu)
                   .str(),
               Result.Report);
  if (Result.Report.TakesOurs)
    send(GivesObject, Result.Object);
  return 0;
}

} // namespace coexec
