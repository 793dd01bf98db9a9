//===- BackEndFlags.cpp - A job's flags in coexec-llc's terms -------------===//

#include "coexec/Launch/BackEndFlags.h"
#include "coexec/Launch/Jobs.h"
#include "llvm/ADT/STLExtras.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/BinaryFormat/Magic.h"

using namespace llvm;

namespace coexec::launch {
namespace {

struct Translation {
  StringRef Clang;
  StringRef Ours;
};

constexpr Translation Switches[] = {
    {"-O1", "-O1"},
    {"-O2", "-O2"},
    {"-O3", "-O3"},
    {"-Ofast", "-O3"},
    {"-Os", "-O2"},
    {"-Oz", "-O2"},
    {"-faddrsig", "-addrsig"},
    {"-fdata-sections", "-data-sections"},
    {"-ffunction-sections", "-function-sections"},
    {"-ffp-contract=fast", "-fp-contract=fast"}};

/// Each of Clang's takes the next argument, which ours has appended.
constexpr Translation Valued[] = {{"-mllvm", ""},
                                  {"-mrelocation-model", "-relocation-model="},
                                  {"-target-cpu", "-mcpu="},
                                  {"-target-feature", "-mattr="},
                                  {"-triple", "-mtriple="}};

// The back end learns of the following from the IR, or has no use for them.

constexpr StringRef FrontEndValued[] = {"-D",
                                        "-I",
                                        "-MQ",
                                        "-MT",
                                        "-U",
                                        "-aux-target-cpu",
                                        "-aux-target-feature",
                                        "-aux-triple",
                                        "-default-function-attr",
                                        "-dependency-file",
                                        "-dumpdir",
                                        "-ferror-limit",
                                        "-idirafter",
                                        "-imacros",
                                        "-include",
                                        "-include-pch",
                                        "-internal-externc-isystem",
                                        "-internal-isystem",
                                        "-iquote",
                                        "-isysroot",
                                        "-isystem",
                                        "-main-file-name",
                                        "-mlink-bitcode-file",
                                        "-mlink-builtin-bitcode",
                                        "-o",
                                        "-pic-level",
                                        "-resource-dir",
                                        "-stack-protector",
                                        "-x"};

constexpr StringRef FrontEndSwitches[] = {
    "--no-offloadlib", "--offload-new-driver", "-cc1",
    "-clear-ast-before-backend", "-disable-free", "-disable-llvm-verifier",
    "-discard-value-names", "-emit-obj", "-fapply-global-visibility-to-externs",
    "-fcolor-diagnostics", "-fcuda-allow-variadic-functions",
    "-fcuda-is-device", "-fcxx-exceptions", "-fdeprecated-macro",
    "-fdwarf2-cfi-asm", "-fexceptions", "-fhalf-no-semantic-interposition",
    "-fhip-new-launch-api", "-fmath-errno", "-fno-autolink",
    "-fno-implicit-modules", "-fno-rounding-math", "-fno-rtti",
    "-fno-threadsafe-statics", "-fno-unroll-loops", "-fskip-odr-check-in-gmf",
    "-funroll-loops", "-fwrapv", "-gno-column-info", "-mconstructor-aliases",
    "-munsafe-fp-atomics", "-nogpulib", "-pedantic", "-pic-is-pie", "-pthread",
    "-relaxed-aliasing", "-sys-header-deps", "-v", "-vectorize-loops",
    "-vectorize-slp", "-w",
    // Each function and instruction carries what these allow.
    "-fapprox-func", "-ffast-math", "-ffinite-math-only",
    "-fgpu-approx-transcendentals", "-fno-signed-zeros", "-freciprocal-math",
    "-funsafe-math-optimizations", "-menable-no-infs", "-menable-no-nans",
    "-mreassociate"};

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
                                          "-debugger-tuning=",
                                          "-dwarf-version=",
                                          "-fbracket-depth",
                                          "-fconstexpr-",
                                          "-fcoverage-compilation-dir=",
                                          "-fdebug-compilation-dir=",
                                          "-fdebug-prefix-map=",
                                          "-fdenormal-fp-math",
                                          "-fdiagnostics-",
                                          "-ffp-contract=",
                                          "-fgnuc-version=",
                                          "-fmacro-prefix-map=",
                                          "-fmessage-length=",
                                          "-ftemplate-",
                                          "-fvisibility",
                                          "-gkey-instructions",
                                          "-mcode-object-version=",
                                          "-mframe-pointer=",
                                          "-std="};

const Translation *lookUp(ArrayRef<Translation> Table, StringRef Flag) {
  const auto *Found =
      find_if(Table, [&](const Translation &T) { return T.Clang == Flag; });
  return Found == Table.end() ? nullptr : Found;
}

bool isFrontEndSwitch(StringRef Flag) {
  return is_contained(FrontEndSwitches, Flag) ||
         any_of(FrontEndPrefixes,
                [&](StringRef Prefix) { return Flag.starts_with(Prefix); });
}

Error unknownFlag(StringRef Flag) {
  return createStringError("the effect of '" + Flag +
                           "' on the back end is unknown");
}

Expected<BackEndJob> translateCompile(const CommandLine &Job) {
  if (none_of(Job, [](StringRef Flag) {
        return Flag.starts_with("-O") && lookUp(Switches, Flag);
      }))
    return createStringError("the build is not optimised");
  CommandLine Ours;
  for (size_t At = 1; At < Job.size(); ++At) {
    const StringRef Flag = Job[At];
    const bool HasNext = At + 1 < Job.size();
    if (const Translation *Switch = lookUp(Switches, Flag))
      Ours.emplace_back(Switch->Ours);
    else if (const Translation *Option = lookUp(Valued, Flag);
             Option && HasNext)
      Ours.push_back((Option->Ours + Job[++At]).str());
    else if (is_contained(FrontEndValued, Flag))
      ++At;
    else if (Flag == "-")
      return createStringError("standard input cannot be compiled twice");
    else if (Flag.starts_with("-") && !isFrontEndSwitch(Flag))
      return unknownFlag(Flag);
  }
  return BackEndJob{std::move(Ours), {}};
}

bool isBitcodeFile(StringRef Path) {
  file_magic Kind;
  return !identify_magic(Path, Kind) && Kind == file_magic::bitcode;
}

Expected<BackEndJob> translateLink(const CommandLine &Job) {
  constexpr StringRef LinkerValued[] = {"-flavor", "-m", "-o"};
  constexpr StringRef LinkerSwitches[] = {
      "--no-undefined", "--no-whole-archive", "--whole-archive", "-shared"};
  // lld always generates code with these.
  BackEndJob Ours{{"-relocation-model=pic", "-function-sections",
                   "-data-sections", "-addrsig"},
                  {Job.front()}};
  for (size_t At = 1; At < Job.size(); ++At) {
    StringRef Flag = Job[At];
    if (is_contained(LinkerValued, Flag) && At + 1 < Job.size())
      Ours.Link.insert(Ours.Link.end(), {Flag.str(), Job[++At]});
    else if (is_contained(LinkerSwitches, Flag))
      Ours.Link.emplace_back(Flag);
    else if (Flag.consume_front("--lto-CG") ||
             Flag.consume_front("-plugin-opt="))
      Ours.Flags.push_back(("-" + Flag.ltrim('-')).str());
    else if (Flag.starts_with("-") && !Flag.starts_with("--lto-partitions="))
      return unknownFlag(Flag);
    else if (!Flag.starts_with("-") && !isBitcodeFile(Flag))
      return createStringError("'" + Flag + "' is not bitcode");
  }
  return Ours;
}

} // namespace

Expected<BackEndJob> translateJob(const CommandLine &Job) {
  return isDeviceLink(Job) ? translateLink(Job) : translateCompile(Job);
}

} // namespace coexec::launch
