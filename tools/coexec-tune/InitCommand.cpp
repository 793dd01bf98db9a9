//===- InitCommand.cpp - coexec-tune init ---------------------------------===//

#include "Options.h"
#include "coexec/Support/KernelName.h"
#include "coexec/Support/Text.h"
#include "coexec/Tune/Compile/Parameters.h"
#include "coexec/Tune/Compile/Signature.h"
#include "coexec/Tune/Worker/Client.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/FileSystem.h"
#include "llvm/Support/FormatVariadic.h"
#include "llvm/Support/Path.h"
#include "llvm/Support/YAMLTraits.h"
#include <filesystem>

using namespace llvm;

namespace coexec::tune {
namespace {

const cl::sub InInit(commands().Init);
cl::opt<std::string> Source(cl::Positional, InInit, cl::Required,
                            cl::desc("SOURCE"));
cl::opt<std::string> Output(
    "output", InInit, cl::value_desc("file"),
    cl::desc("Default: beside the source, where `run` looks; - prints it"));

/// A signature is the same on every GPU, and this one has the most builtins.
constexpr StringRef AnyGpu = "gfx950";

constexpr StringRef Preface =
    R"(# A draft from the signatures. The types and their order are the kernel's own.
# The sizes, grid, block, counts and values are guesses: set them before you run it.
# A pointer to const is taken as an input, and any other as an output.
)";

std::string asYaml(StringRef Text) {
  const bool IsPlain =
      yaml::needsQuotes(Text) == yaml::QuotingType::None && !Text.contains(',');
  return IsPlain ? Text.str() : '"' + yaml::escape(Text) + '"';
}

/// Zeros are safe for a buffer of integers, which may hold indices.
std::string describe(const FlatParameter &P) {
  const std::string Start = "{name: " + asYaml(P.Name) + ", ";
  if (P.Kind == ArgumentKind::Value) {
    const bool IsCount = isInteger(P.Type) && sizeOf(P.Type) > 1;
    return Start +
           formatv("type: {0}, value: {1}}", nameOf(P.Type),
                   P.IsOpaque ? "0"
                   : IsCount  ? "N"
                              : "1")
               .str() +
           (P.IsOpaque ? " # Padding, or bytes that no type fits." : "");
  }
  const StringRef Fill = P.Kind == ArgumentKind::Output ? ""
                         : isInteger(P.Type)            ? ", fill: 0"
                                                        : ", fill: [-1, 1]";
  return Start + formatv("{0}: {1}, count: Elements{2}}", nameOf(P.Kind),
                         nameOf(P.Type), Fill)
                     .str();
}

/// A launch file's -I is relative to the file.
CommandLine flagsToKeep() {
  CommandLine Flags = preprocessorFlags();
  const std::string Home = absolutePath(pathFrom(Source, "."));
  for (std::string &Flag : Flags) {
    if (Flag.starts_with("-I"))
      Flag = "-I" + std::filesystem::path(Flag.substr(2))
                        .lexically_proximate(Home)
                        .string();
    Flag = asYaml(Flag);
  }
  return Flags;
}

void printDraft(const KernelMetadata &Kernel, StringRef Name,
                ArrayRef<FlatParameter> Parameters, bool HasDynamicLds,
                raw_ostream &OS) {
  // A kernel without a launch bound allows 1024 work-items, but seldom has
  // them.
  constexpr uint64_t NoBound = 1024, Usual = 256;
  OS << "version: 1\nkernel: " << asYaml(Name) << '\n';
  if (const CommandLine Flags = flagsToKeep(); !Flags.empty())
    OS << "flags: [" << join(Flags, ", ") << "]\n";
  OS << "sizes:\n  - {N: 64, Elements: 4194304}\ngrid: 1\nblock: "
     << (Kernel.MaxWorkgroupSize < NoBound ? Kernel.MaxWorkgroupSize : Usual)
     << "\nlds: 0"
     << (HasDynamicLds ? " # It uses dynamic LDS: give the launch's bytes."
                       : "")
     << "\narguments:\n";
  for (const FlatParameter &P : Parameters)
    OS << "  - " << describe(P) << '\n';
}

std::string compileWithTypes(KernelCodes &Codes) {
  InputRequest Request = requestFromOptions({Source});
  const DeviceList Found = findDevices();
  Request.InstalledGpu =
      Found.Devices.empty() ? AnyGpu.str() : Found.Devices.front().Target;
  Request.ReadsLaunchFiles = false;
  const TuningInput Input = orExit(findInputs(Request)).front();
  CompileOptions Options = compileOptions();
  if (!Input.isIr())
    append_range(Options.Flags, CommandLine{"-g", "-fstandalone-debug"});
  FrontEnd Typed(orExit(baselineCompiler(compilerFor(Input))), Input, Options);
  orExit(Typed.prepare());
  const CompileResult &Code = Typed.stock();
  if (!Code.isOk())
    exitWithError(createFileError(Source, createStringError(Code.Detail)));
  Codes = Typed.kernels();
  return Code.Image;
}

/// A launch needs an output to check, so a kernel without one is left out.
Expected<std::string> draft(StringRef Image, const KernelCodes &Codes) {
  Expected<std::vector<KernelMetadata>> Kernels = readSignatures(Image);
  if (!Kernels)
    return Kernels.takeError();
  std::vector<std::string> Symbols;
  for (const KernelMetadata &Kernel : *Kernels)
    Symbols.push_back(Kernel.Symbol);
  const std::vector<std::string> Chosen =
      KernelChoice{KernelNames}.select(Symbols);
  if (Chosen.empty())
    return createStringError("it has no kernel '" + KernelNames.front() +
                             "', only " + listKernels(Symbols));
  auto Parameters = flattenParameters(Image, *Kernels);
  if (!Parameters)
    return Parameters.takeError();
  const ShortNames Names = shortNamesOf(Symbols);
  std::string Documents;
  raw_string_ostream OS(Documents);
  for (const auto &[Kernel, Own] : zip_equal(*Kernels, *Parameters)) {
    if (!is_contained(Chosen, Kernel.Symbol))
      continue;
    if (none_of(Own, [](auto &P) { return P.Kind == ArgumentKind::Output; })) {
      warn("'" + Names.at(Kernel.Symbol) +
           "' has no pointer to write through, so it is left out");
      continue;
    }
    const bool HasDynamicLds = codeOf(Codes, Kernel.Symbol).MayUseDynamicLds;
    if (HasDynamicLds)
      warn("'" + Names.at(Kernel.Symbol) +
           "' uses dynamic LDS, as by extern __shared__, so set its `lds`");
    OS << (Documents.empty() ? "" : "---\n");
    printDraft(Kernel, Names.at(Kernel.Symbol), Own, HasDynamicLds, OS);
  }
  if (Documents.empty())
    return createStringError("no kernel has an output to check");
  return Preface.str() + Documents;
}

} // namespace

int initCommand() {
  if (sys::fs::is_directory(Source) || extensionOf(Source) == ".json")
    exitWithError("give one source, and its build with --project");
  SmallString<256> Path(Output.empty() ? launchFileOf(Source) : Output);
  if (Path.empty()) {
    Path = Source;
    sys::path::replace_extension(Path, "yaml");
  }
  if (Path != "-" && sys::fs::is_regular_file(Path))
    exitWithError("'" + Path + "' exists already; --output=- prints the draft");
  KernelCodes Codes;
  const std::string Image = compileWithTypes(Codes);
  Expected<std::string> Text = draft(Image, Codes);
  if (!Text)
    exitWithError(createFileError(Source, Text.takeError()));
  orExit(writeFile(Path, *Text));
  if (Path != "-")
    outs() << "Wrote " << printable(Path)
           << ". Set its sizes, grid, counts and values before you run it.\n";
  return 0;
}

} // namespace coexec::tune
