//===- Probe.cpp - Tells whether a compiler runs the plugin ---------------===//

#include "coexec/Tune/Compile/Probe.h"
#include "coexec/Support/System/Files.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/Remarks/Remark.h"
#include "llvm/Remarks/RemarkParser.h"
#include "llvm/Support/SourceMgr.h"
#include "llvm/Support/YAMLParser.h"

using namespace llvm;

namespace coexec::tune {
namespace {

constexpr StringRef Source = R"(
using Sums = float __attribute__((ext_vector_type(4)));
extern "C" __attribute__((global, annotate("amdgpu-sched-strategy=coexec")))
void probe(Sums *C, float *A, int N) {
  for (int I = 0; I < N; ++I)
    C[0] = __builtin_amdgcn_mfma_f32_16x16x4f32(A[I], A[-I], C[0], 0, 0, 0);
}
)";

/// A remark takes under 1 KiB, and a large source has thousands.
constexpr uint64_t MaxRecordMebibytes = 1024;

/// LLVM's remark parser strips single quotes, but leaves escapes, and the
/// double quotes that any name outside ASCII gets.
std::string unquote(StringRef Raw) {
  if (!Raw.starts_with("\""))
    return join(split(Raw, "''"), "'");
  SourceMgr Sources;
  yaml::Stream Stream(Raw, Sources);
  const auto *Scalar =
      dyn_cast_or_null<yaml::ScalarNode>(Stream.begin()->getRoot());
  SmallString<64> Storage;
  return (Scalar ? Scalar->getValue(Storage) : Raw).str();
}

void addRemark(const remarks::Remark &R, PluginRemarks &Said) {
  if (R.PassName != "coexec")
    return;
  const std::string Symbol = unquote(R.FunctionName);
  // The plugin gives each function that it runs on one of these two.
  if (R.RemarkName == "Verdict" || R.RemarkName == "FunctionLeftAlone")
    Said.Seen.insert(Symbol);
  for (const remarks::Argument &Field : R.Args)
    if (Field.Key == "Proof")
      Said.Proven.insert(Symbol);
    else if (Field.Key == "Dropped")
      Said.WithDroppedPlan.insert(Symbol);
}

} // namespace

Error compileProbe(CommandLine Command) {
  TemporaryFile Input;
  TemporaryFile Output;
  if (Error E = joinErrors(Input.create("hip", Source), Output.create("out")))
    return E;
  Command.insert(Command.end(),
                 {"-x", "hip", "--offload-arch=gfx942", "--offload-device-only",
                  "--no-gpu-bundle-output", "-O3", "-nogpuinc", "-nogpulib",
                  "-fno-crash-diagnostics", "-o", Output.path(), Input.path()});
  return outputOf(Command, "", Seconds(120)).takeError();
}

Error checkLoads(const Compiler &Clang, const std::string &Plugin) {
  return compileProbe({Clang.Path, "-S", "-fpass-plugin=" + Plugin});
}

CommandLine clangRemarkFlags(const std::string &Path) {
  // The driver's -fsave-optimization-record would also add debug sections, and
  // then identical code would no longer give identical code objects.
  return {"-Xclang", "-opt-record-file",   "-Xclang", Path,
          "-Xclang", "-opt-record-passes", "-Xclang", "coexec"};
}

CommandLine linkerRemarkFlags(const std::string &Path) {
  // With several partitions, lld records no remarks from code generation.
  return {"-Xoffload-linker", "--plugin-opt=opt-remarks-filename=" + Path,
          "-Xoffload-linker", "--plugin-opt=opt-remarks-passes=coexec",
          "-Xoffload-linker", "--lto-partitions=1"};
}

CommandLine launcherRemarkFlags(const std::string &Path) {
  return {"-pass-remarks-output=" + Path, "-pass-remarks-filter=coexec"};
}

Expected<PluginRemarks> readRemarks(StringRef Path) {
  Expected<std::string> Text = readFile(Path, MaxRecordMebibytes);
  if (!Text)
    return Text.takeError();
  PluginRemarks Said;
  if (Text->empty()) // The parser would take it for a malformed remark.
    return Said;
  auto Parser = remarks::createRemarkParser(remarks::Format::YAML, *Text);
  if (!Parser)
    return Parser.takeError();
  auto Next = (*Parser)->next();
  for (; Next; Next = (*Parser)->next())
    addRemark(**Next, Said);
  if (Error E = handleErrors(Next.takeError(),
                             [](const remarks::EndOfFileError &) {}))
    return createStringError("cannot read the compiler's remarks: " +
                             toString(std::move(E)));
  return Said;
}

} // namespace coexec::tune
