//===- Producers.cpp - Whose IR our back end may take ---------------------===//

#include "coexec/Compile/Producers.h"
#include "coexec/Support/TargetId.h"
#include "llvm/ADT/STLExtras.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/Config/llvm-config.h"
#include "llvm/Support/VersionTuple.h"
#include <array>

using namespace llvm;

namespace coexec {
namespace {

constexpr StringRef BeforeNumber = "clang version ";

/// These build LLVM's releases as they are, so a number identifies the code.
constexpr StringRef Distributors[] = {"", "Debian ", "Ubuntu "};

/// The releases of ours that the audit was run against. A later one of the same
/// branch only gains fixes, so the audit holds for it too.
constexpr std::array OurReleases = {VersionTuple(22, 1, 8),
                                    VersionTuple(23, 1, 4)};

/// Each string has the names of one or more GPUs.
using GpuList = std::array<StringRef, 4>;

struct BackEnd {
  StringRef Name;
  /// The number of a release of LLVM, or else its commit.
  StringRef Revision;
  Preparation Prepares;
  /// The GPUs that pass the audit against each of our releases.
  std::array<GpuList, OurReleases.size()> Passed;
};

constexpr Preparation AsClang;
constexpr Preparation AsClang20{.InfersAddressSpaces = true,
                                .WaitsAtBarriers = true};
constexpr Preparation AsClang21{.WaitsAtBarriers = true};
constexpr Preparation AsTriton{.Inlines = true};
constexpr Preparation AsTriton38{.Inlines = true, .IgnoresDenormalMode = true};

// A back end is audited for the GPUs that it knows. Triton takes no generic
// target, and LLVM 21 has too little of gfx1250 to pass.
constexpr StringRef Since19 = "gfx90a gfx942 gfx1100 gfx1101 gfx1102 gfx1103 "
                              "gfx1150 gfx1151 gfx1152 gfx1200 gfx1201";
constexpr StringRef Since20 = "gfx950 gfx1153";
constexpr StringRef Generic = "gfx9-4-generic gfx11-generic gfx12-generic";
constexpr GpuList None;
constexpr GpuList Of19 = {Since19, "gfx11-generic gfx12-generic"};
constexpr GpuList Of20 = {Since19, Since20, Generic};
constexpr GpuList Of22 = {Since19, Since20, Generic, "gfx1250"};
constexpr GpuList Of23 = {Since19, Since20, Generic, "gfx1154 gfx1250"};
constexpr GpuList OfTriton = {Since19, Since20, "gfx1250"};
constexpr GpuList OfTriton39 = {Since19, Since20, "gfx1154 gfx1250"};

// test/audit/test_record.py holds this table to the audit's record.
// clang-format off
constexpr BackEnd BackEnds[] = {
  {"Clang 19.1.0", "19.1.0", AsClang20, {Of19, Of19}},
  {"Clang 19.1.2", "19.1.2", AsClang20, {Of19, Of19}},
  {"Clang 19.1.7", "19.1.7", AsClang20, {Of19, Of19}},
  {"Clang 20.1.0", "20.1.0", AsClang20, {Of20, Of20}},
  {"Clang 20.1.1", "20.1.1", AsClang20, {Of20, Of20}},
  {"Clang 20.1.4", "20.1.4", AsClang20, {Of20, Of20}},
  {"Clang 20.1.8", "20.1.8", AsClang20, {Of20, Of20}},
  {"Clang 21.1.0", "21.1.0", AsClang21, {Of20, Of20}},
  {"Clang 21.1.8", "21.1.8", AsClang21, {Of20, Of20}},
  {"Clang 22.1.0", "22.1.0", AsClang, {Of22, Of22}},
  {"Clang 22.1.1", "22.1.1", AsClang, {Of22, Of22}},
  {"Clang 22.1.2", "22.1.2", AsClang, {Of22, Of22}},
  {"Clang 22.1.8", "22.1.8", AsClang, {Of22, Of22}},
  {"Clang 23.1.4", "23.1.4", AsClang, {None, Of23}},
  {"ROCm 10.0", "8f497e0992fb7513f7f78a6f6b6f1056c375e961",
   AsClang, {None, Of22}},
  {"ROCm 7.2.0", "7b800a19466229b8479a78de19143dc33c3ab9b5",
   AsClang, {Of22, Of22}},
  {"ROCm 7.2.1", "f58b06dce1f9c15707c5f808fd002e18c2accf7e",
   AsClang, {Of22, Of22}},
  {"Triton 3.6.0", "f6ded0be897e2878612dd903f7e8bb85448269e5",
   AsTriton, {OfTriton, OfTriton}},
  {"Triton 3.7.0", "ac5dc54d509169d387fcfd495d71853d81c46484",
   AsTriton, {OfTriton, OfTriton}},
  {"Triton 3.7.1", "1f126a6dea50d185c0781743a667390037ae88bd",
   AsTriton, {OfTriton, OfTriton}},
  {"Triton 3.8.0", "5f07f818b51b786b0a87b4e514882600ecba112f",
   AsTriton38, {OfTriton, OfTriton}},
  {"Triton 3.9.0", "6bc4aaf6641c56ee104f6200c96a6a571bc77052-1",
   AsTriton, {OfTriton, OfTriton39}},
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

SmallVector<StringRef> namesIn(const GpuList &List) {
  SmallVector<StringRef> Names;
  for (const StringRef Group : List)
    SplitString(Group, Names);
  return Names;
}

bool isAudited(VersionTuple Release) {
  return isRelease(LLVM_VERSION_STRING) &&
         Release.getMajor() == LLVM_VERSION_MAJOR &&
         Release <= VersionTuple(LLVM_VERSION_MAJOR, LLVM_VERSION_MINOR,
                                 LLVM_VERSION_PATCH);
}

SmallVector<StringRef> auditedGpus(StringRef Producer) {
  if (const BackEnd *Known = findBackEnd(Producer))
    for (const auto [Release, Gpus] : zip_equal(OurReleases, Known->Passed))
      if (isAudited(Release))
        return namesIn(Gpus);
  return {};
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
  const SmallVector<StringRef> Gpus = auditedGpus(Producer);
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
  const unsigned Major = majorOf(Producer);
  if (Major == 19 || Major == 20)
    return AsClang20;
  return Major == 21 ? AsClang21 : AsClang;
}

void listAudited(raw_ostream &OS) {
  for (const BackEnd &B : BackEnds)
    for (const auto [Release, Gpus] : zip_equal(OurReleases, B.Passed))
      OS << Release << '\t' << B.Name << '\t' << B.Revision << '\t'
         << join(namesIn(Gpus), " ") << '\n';
}

} // namespace coexec
