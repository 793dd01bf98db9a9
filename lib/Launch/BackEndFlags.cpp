//===- BackEndFlags.cpp - A job's flags in coexec-llc's terms -------------===//

#include "coexec/Launch/BackEndFlags.h"
#include "coexec/Launch/Jobs.h"
#include "coexec/Support/System/Files.h"
#include "llvm/ADT/STLExtras.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/BinaryFormat/Magic.h"
#include "llvm/Object/Archive.h"
#include "llvm/Object/Binary.h"

using namespace llvm;

namespace coexec::launch {
namespace {

struct Translation {
  StringRef Clang;
  StringRef Ours;
};

constexpr Translation Switches[] = {
    {"-Rpass-analysis=kernel-resource-usage",
     "-pass-remarks-analysis=kernel-resource-usage"},
    {"-O1", "-O1"},
    {"-O2", "-O2"},
    {"-O3", "-O3"},
    {"-Ofast", "-O3"},
    {"-Og", "-O1"},
    {"-Os", "-O2"},
    {"-Oz", "-O2"},
    {"-debugger-tuning=gdb", "-debugger-tune=gdb"},
    {"-debugger-tuning=lldb", "-debugger-tune=lldb"},
    {"-faddrsig", "-addrsig"},
    {"-fdata-sections", "-data-sections"},
    {"-ffunction-sections", "-function-sections"},
    {"-ffp-contract=fast", "-fp-contract=fast"},
    {"-fno-unique-section-names", "-unique-section-names=false"}};

/// Each of Clang's takes the next argument, which ours has appended.
constexpr Translation Valued[] = {{"-mrelocation-model", "-relocation-model="},
                                  {"-target-cpu", "-mcpu="},
                                  {"-target-feature", "-mattr="},
                                  {"-triple", "-mtriple="}};

// The back end learns of the following from the IR, or has no use for them:
// Clang's BackendUtil.cpp puts none of them into the TargetMachine, except as
// noted.

constexpr StringRef FrontEndValued[] = {
    "-D", "-I", "-MQ", "-MT", "-U", "-aux-target-cpu", "-aux-target-feature",
    "-aux-triple", "-default-function-attr", "-dependency-file", "-dumpdir",
    "-dwarf-debug-flags", "-fbracket-depth", "-ferror-limit", "-idirafter",
    "-imacros", "-include", "-include-pch", "-internal-externc-isystem",
    "-internal-isystem", "-iquote", "-isysroot", "-isystem", "-main-file-name",
    "-mlink-bitcode-file", "-mlink-builtin-bitcode", "-o", "-pic-level",
    "-record-command-line", "-resource-dir", "-stack-protector",
    "-stack-protector-buffer-size", "-x",
    // These name files that describe the compiler's own work.
    "-opt-record-file", "-opt-record-format", "-serialize-diagnostic-file",
    "-split-dwarf-file", "-split-dwarf-output", "-stack-usage-file"};

constexpr StringRef FrontEndSwitches[] = {
    "--no-offloadlib", "--offload-new-driver", "-Qn", "-cc1",
    "-clear-ast-before-backend", "-disable-free", "-disable-llvm-passes",
    "-disable-llvm-verifier", "-discard-value-names", "-emit-obj",
    "-faligned-allocation", "-fansi-escape-codes", "-fdelayed-template-parsing",
    "-fno-inline-functions", "-fno-pch-timestamp",
    "-fpch-instantiate-templates", "-ftime-report", "-ggnu-pubnames",
    "-gsplit-dwarf", "-fallow-half-arguments-and-returns",
    "-fapply-global-visibility-to-externs", "-fchar8_t", "-fcolor-diagnostics",
    "-fcommon", "-fcuda-allow-variadic-functions", "-fcuda-is-device",
    "-fcx-limited-range", "-fcxx-exceptions", "-fdebug-info-for-profiling",
    "-fdeclspec", "-fdeprecated-macro", "-fdwarf2-cfi-asm", "-fenable-matrix",
    "-fexceptions", "-fexperimental-library", "-ffreestanding",
    "-fgpu-allow-device-init", "-fgpu-defer-diag",
    "-fgpu-exclude-wrong-side-overloads", "-fhalf-no-semantic-interposition",
    "-fhip-kernel-arg-name", "-fhip-new-launch-api", "-finline-functions",
    "-fmath-errno", "-fmerge-all-constants", "-fms-extensions",
    "-fnative-half-type", "-fno-access-control", "-fno-autolink",
    "-fno-caret-diagnostics", "-fno-char8_t", "-fno-delete-null-pointer-checks",
    "-fno-elide-type", "-fno-hip-fp32-correctly-rounded-divide-sqrt",
    "-fno-implicit-modules", "-fno-inline", "-fno-offload-uniform-block",
    "-fno-operator-names", "-fno-optimize-sibling-calls", "-fno-rounding-math",
    "-fno-rtti", "-fno-signed-char", "-fno-sized-deallocation",
    "-fno-threadsafe-statics", "-fno-unroll-loops",
    "-foffload-implicit-host-device-templates", "-foffload-uniform-block",
    "-fopenmp-simd", "-frounding-math", "-fshort-enums", "-fsized-deallocation",
    "-fskip-odr-check-in-gmf", "-fstrict-enums", "-funroll-loops", "-fwrapv",
    "-fwrapv-pointer", "-gembed-source", "-gno-column-info",
    "-mconstructor-aliases", "-mno-amdgpu-ieee", "-munsafe-fp-atomics",
    "-nobuiltininc", "-nogpulib", "-nostdinc++", "-nostdsysteminc", "-pedantic",
    "-pedantic-errors", "-pic-is-pie", "-pthread", "-relaxed-aliasing",
    "-sys-header-deps", "-v", "-vectorize-loops", "-vectorize-slp", "-w",
    // Each function and instruction carries what these allow.
    "-fapprox-func", "-ffast-math", "-ffinite-math-only",
    "-fgpu-approx-transcendentals", "-fno-signed-zeros", "-freciprocal-math",
    "-funsafe-math-optimizations", "-menable-no-infs", "-menable-no-nans",
    "-mreassociate",
    // The module records the code model. Our object's debug sections stay
    // uncompressed, and the link compresses them.
    "--compress-debug-sections=zlib", "--compress-debug-sections=zstd",
    "-mcmodel=large", "-mcmodel=medium", "-mcmodel=small"};

constexpr StringRef FrontEndPrefixes[] = {"--gpu-max-threads-per-block=",
                                          "-D",
                                          "-I",
                                          "-MP",
                                          "-R",
                                          "-U",
                                          "-W",
                                          "-complex-range=",
                                          "-cuid=",
                                          "-debug-info-kind=",
                                          "-dwarf-version=",
                                          "-fatomic-",
                                          "-fbracket-depth=",
                                          "-fclang-abi-compat=",
                                          "-fconstexpr-",
                                          "-fcoverage-compilation-dir=",
                                          "-fcoverage-prefix-map=",
                                          "-fdebug-compilation-dir=",
                                          "-fdebug-prefix-map=",
                                          "-fdenormal-fp-math",
                                          "-fdiagnostics-",
                                          "-ffp-contract=",
                                          "-ffp-exception-behavior=",
                                          "-fgnuc-version=",
                                          "-fgpu-default-stream=",
                                          "-flax-vector-conversions=",
                                          "-fmacro-backtrace-limit=",
                                          "-fmacro-prefix-map=",
                                          "-fmessage-length=",
                                          "-fno-atomic-",
                                          "-fno-builtin",
                                          "-ftemplate-",
                                          "-ftrivial-auto-var-init=",
                                          "-funwind-tables=",
                                          "-fvisibility",
                                          "-gheterogeneous-dwarf",
                                          "-gkey-instructions",
                                          "-mcode-object-version=",
                                          "-mframe-pointer=",
                                          "-mprintf-kind=",
                                          "-save-temps=",
                                          "-std="};

const Translation *lookUp(ArrayRef<Translation> Table, StringRef Flag) {
  const auto *Found =
      find_if(Table, [&](const Translation &T) { return T.Clang == Flag; });
  return Found == Table.end() ? nullptr : Found;
}

bool startsWithAny(StringRef Flag, ArrayRef<StringRef> Prefixes) {
  return any_of(Prefixes,
                [&](StringRef Prefix) { return Flag.starts_with(Prefix); });
}

bool isFrontEndSwitch(StringRef Flag) {
  return is_contained(FrontEndSwitches, Flag) ||
         startsWithAny(Flag, FrontEndPrefixes);
}

/// LLVM also takes a flag's value as a word of its own.
void addForLlvm(StringRef Word, BackEndJob &Ours) {
  if (Word.starts_with('-') || Ours.ForLlvm.empty())
    Ours.ForLlvm.emplace_back(Word);
  else
    Ours.ForLlvm.back() += ("=" + Word).str();
}

Expected<BackEndJob> translateCompile(const CommandLine &Job) {
  if (none_of(Job, [](StringRef Flag) {
        return Flag.starts_with("-O") && lookUp(Switches, Flag);
      }))
    return createStringError("the build is not optimised");
  // The compiler may have to read it again, to say where a fault is.
  if (Job.back() == "-" || isStream(Job.back()))
    return createStringError("its source is not a file");
  BackEndJob Ours;
  for (size_t At = 1; At + 1 < Job.size(); ++At) {
    const StringRef Flag = Job[At];
    if (const Translation *Switch = lookUp(Switches, Flag))
      Ours.Flags.emplace_back(Switch->Ours);
    else if (const Translation *Option = lookUp(Valued, Flag))
      Ours.Flags.push_back((Option->Ours + Job[++At]).str());
    else if (Flag == "-mllvm")
      addForLlvm(Job[++At], Ours);
    else if (is_contained(FrontEndValued, Flag))
      ++At;
    else if (Flag.starts_with("-") && !isFrontEndSwitch(Flag))
      Ours.Unknown.emplace_back(Flag);
  }
  return Ours;
}

/// Under -fgpu-rdc, a static library's device code comes as an archive.
bool holdsOnlyBitcode(StringRef Path) {
  if (file_magic Kind;
      !identify_magic(Path, Kind) && Kind == file_magic::bitcode)
    return true;
  const auto File = expectedToOptional(object::createBinary(Path));
  const auto *Archive =
      File ? dyn_cast<object::Archive>(File->getBinary()) : nullptr;
  if (!Archive)
    return false;
  Error Fault = Error::success();
  bool IsBitcode = true;
  for (const object::Archive::Child &Member : Archive->children(Fault))
    IsBitcode &=
        identify_magic(expectedToOptional(Member.getBuffer()).value_or("")) ==
        file_magic::bitcode;
  return !errorToBool(std::move(Fault)) && IsBitcode;
}

/// What follows -plugin-opt=; empty if \p Word is another flag.
StringRef pluginOptionOf(StringRef Word) {
  return Word.consume_front("-plugin-opt=") ||
                 Word.consume_front("--plugin-opt=")
             ? Word
             : "";
}

Expected<BackEndJob> translateLink(const CommandLine &Job) {
  // lld always generates code with these.
  BackEndJob Ours{{"-relocation-model=pic", "-function-sections",
                   "-data-sections", "-addrsig"},
                  {Job.front()}};
  for (size_t At = 1; At < Job.size(); ++At) {
    StringRef Flag = Job[At];
    const StringRef Option = pluginOptionOf(Flag);
    if (isSaveTempsFlag(Flag) || Flag.starts_with("--lto-partitions="))
      continue;
    if (Flag == "-o")
      ++At;
    else if (Flag == "-mllvm" && At + 1 < Job.size())
      addForLlvm(Job[++At], Ours);
    else if (Option == "thinlto")
      return createStringError("ThinLTO generates its code in parts");
    else if (Option.starts_with('-'))
      addForLlvm(Option, Ours);
    else if (Option.starts_with("mcpu=") || Option.starts_with('O'))
      Ours.Flags.push_back(("-" + Option).str());
    else if (Flag.consume_front("--lto-CG"))
      Ours.Flags.push_back(("-" + Flag).str());
    else if (!Option.empty() || Flag.starts_with("--lto-"))
      Ours.Unknown.emplace_back(Flag);
    else if (!isLinkInput(Flag))
      Ours.Link.emplace_back(Flag);
    else if (!holdsOnlyBitcode(Flag))
      return createStringError("the code in '" + Flag +
                               "' was generated before the link");
  }
  return Ours;
}

} // namespace

Expected<BackEndJob> translateJob(const CommandLine &Job) {
  return isDeviceLink(Job) ? translateLink(Job) : translateCompile(Job);
}

CommandLine withoutFlags(const CommandLine &Job, ArrayRef<std::string> Flags) {
  const bool IsLink = isDeviceLink(Job);
  const auto IsNamed = [&](StringRef Word) {
    return any_of(Flags, [&](StringRef Flag) {
      return Flag == Word || Flag.split('=').first == Word;
    });
  };
  CommandLine Kept;
  bool Drops = false;
  for (size_t At = 0; At < Job.size(); ++At) {
    const size_t Words = Job[At] == "-mllvm" && At + 1 < Job.size() ? 2 : 1;
    const StringRef Word = Job[At + Words - 1];
    // A value goes with its flag. Among lld's own words it is an input.
    if (Word.starts_with('-') || (IsLink && Words == 1))
      Drops = IsNamed(Word) || IsNamed(pluginOptionOf(Word));
    if (!Drops)
      append_range(Kept, ArrayRef(Job).slice(At, Words));
    At += Words - 1;
  }
  return Kept;
}

} // namespace coexec::launch
