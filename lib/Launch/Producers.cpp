//===- Producers.cpp - Whose IR our back end may take ---------------------===//

#include "coexec/Launch/Producers.h"
#include "coexec/Support/TargetId.h"
#include "llvm/ADT/STLExtras.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/Config/llvm-config.h"
#include "llvm/Support/VersionTuple.h"
#include <array>

using namespace llvm;

namespace coexec::launch {
namespace {

constexpr unsigned OldestMajor = 19;
constexpr StringRef BeforeNumber = "clang version ";

/// These build LLVM's releases as they are, so a number identifies the code.
constexpr StringRef Distributors[] = {"", "Debian ", "Ubuntu "};

/// Each string has the names of one or more GPUs.
using GpuList = std::array<StringRef, 4>;

struct BackEnd {
  StringRef Name;
  /// The number of a release of LLVM, or else its commit.
  StringRef Revision;
  Preparation Prepares;
  /// The GPUs that pass the audit against each LLVM that we are built with.
  GpuList With22;
  GpuList With23;
};

/// The releases that the audit was run against. A later one of the same branch
/// only gains fixes, so the audit holds for it too.
constexpr VersionTuple Audited22(22, 1, 8);
constexpr VersionTuple Audited23(23, 1, 4);

constexpr Preparation AsClang;
constexpr Preparation AsClang19{.InfersAddressSpaces = true};
constexpr Preparation AsTriton{.Inlines = true};
constexpr Preparation AsTriton38{.Inlines = true, .IgnoresDenormalMode = true};

constexpr StringRef Cdna = "gfx90a gfx942 gfx950 gfx9-4-generic";
constexpr StringRef Rdna = "gfx1100 gfx1101 gfx1102 gfx1103 gfx1150 gfx1151 "
                           "gfx1152 gfx1153 gfx11-generic gfx1200 gfx1201 "
                           "gfx12-generic";
constexpr GpuList All = {Cdna, Rdna, "gfx1250"};

// test/audit/test_record.py holds this table to the audit's record.
// clang-format off
constexpr BackEnd BackEnds[] = {
  {"Clang 19.1.7", "19.1.7", AsClang19, All, All},
  {"Clang 22.1.8", "22.1.8", AsClang, All, All},
  {"Triton 3.6.0", "f6ded0be897e2878612dd903f7e8bb85448269e5", AsTriton, All, All},
  {"Triton 3.7.0", "ac5dc54d509169d387fcfd495d71853d81c46484", AsTriton, All, All},
  {"Triton 3.7.1", "1f126a6dea50d185c0781743a667390037ae88bd", AsTriton, All, All},
  {"Triton 3.8.0", "5f07f818b51b786b0a87b4e514882600ecba112f", AsTriton38, All, All},
  {"Triton 3.9.0", "6bc4aaf6641c56ee104f6200c96a6a571bc77052-1", AsTriton, All, All},
};
// clang-format on

bool isTriton(StringRef Producer) { return Producer.starts_with("Triton "); }

bool isRelease(StringRef Number) {
  return Number.find_first_not_of("0123456789.") == StringRef::npos;
}

StringRef revisionOf(StringRef Producer) {
  const auto [Distributor, Rest] = Producer.split(BeforeNumber);
  if (const StringRef Number = Rest.split(' ').first;
      !Number.empty() && isRelease(Number))
    return is_contained(Distributors, Distributor) ? Number : "";
  StringRef Source = Producer.split('(').second.split(')').first;
  // A build with patches appends to its commit, and so matches no other.
  Source = Source.substr(Source.rfind(' ') + 1);
  return isRelease(Source) ? "" : Source;
}

const BackEnd *findBackEnd(StringRef Producer) {
  const StringRef Revision = revisionOf(Producer);
  const auto *Found = find_if(BackEnds, [&](const BackEnd &B) {
    return B.Revision == Revision && isTriton(B.Name) == isTriton(Producer);
  });
  return Found == std::end(BackEnds) ? nullptr : Found;
}

SmallVector<StringRef> auditedGpus(const BackEnd &B) {
  constexpr VersionTuple Ours(LLVM_VERSION_MAJOR, LLVM_VERSION_MINOR,
                              LLVM_VERSION_PATCH);
  constexpr bool Is22 = LLVM_VERSION_MAJOR == 22;
  SmallVector<StringRef> Gpus;
  if (isRelease(LLVM_VERSION_STRING) && LLVM_VERSION_MAJOR <= 23 &&
      Ours >= (Is22 ? Audited22 : Audited23))
    for (const StringRef Group : Is22 ? B.With22 : B.With23)
      SplitString(Group, Gpus);
  return Gpus;
}

} // namespace

unsigned majorOf(StringRef Version) {
  unsigned Major = 0;
  return Version.split(BeforeNumber).second.consumeInteger(10, Major) ? 0
                                                                      : Major;
}

Error checkProducer(StringRef Producer, bool AllowUnaudited, StringRef Gpu) {
  if (const unsigned Major = majorOf(Producer);
      !isTriton(Producer) &&
      (Major < OldestMajor || Major > LLVM_VERSION_MAJOR))
    return createStringError(
        "this build reads the IR of Clang " + Twine(OldestMajor) + " to " +
        Twine(LLVM_VERSION_MAJOR) + ", and the compiler is '" + Producer + "'");
  if (AllowUnaudited || revisionOf(Producer) == LLVM_VERSION_STRING)
    return Error::success();
  const BackEnd *Known = findBackEnd(Producer);
  const SmallVector<StringRef> Gpus =
      Known ? auditedGpus(*Known) : SmallVector<StringRef>();
  const StringRef Processor = processorOf(Gpu);
  if (Gpu.empty() ? !Gpus.empty() : is_contained(Gpus, Processor))
    return Error::success();
  return createStringError(
      "'" + Producer + "' may have workarounds " +
      (Gpus.empty() ? "" : "for " + Processor.str() + " ") +
      "that LLVM " LLVM_VERSION_STRING " lacks; " +
      (isTriton(Producer) ? "allow_newer=True" : "--allow-forks") +
      " accepts that");
}

Preparation preparationFor(StringRef Producer) {
  if (const BackEnd *Known = findBackEnd(Producer))
    return Known->Prepares;
  if (isTriton(Producer))
    return AsTriton;
  return majorOf(Producer) == 19 ? AsClang19 : AsClang;
}

CommandLine producerFlags(StringRef Producer, bool AllowUnaudited) {
  CommandLine Flags = {("-producer=" + Producer).str()};
  if (AllowUnaudited)
    Flags.emplace_back("-allow-unaudited");
  return Flags;
}

void listAudited(raw_ostream &OS) {
  for (const BackEnd &B : BackEnds)
    if (const SmallVector<StringRef> Gpus = auditedGpus(B); !Gpus.empty())
      OS << B.Name << '\t' << B.Revision << '\t' << join(Gpus, " ") << '\n';
}

} // namespace coexec::launch
