//===- Producers.cpp - Whose IR our back end may take ---------------------===//

#include "coexec/Launch/Producers.h"
#include "llvm/Config/llvm-config.h"
#include "llvm/IR/Module.h"

using namespace llvm;

namespace coexec::launch {
namespace {

constexpr unsigned OldestMajor = 19;
constexpr StringRef BeforeNumber = "clang version ";

/// These ship LLVM's releases, whose workarounds for each GPU a later release
/// has too. A fork may have others.
constexpr StringRef Distributors[] = {"", "Debian ", "Ubuntu "};

/// All follow "amdgpu-". One that starts with "no-" only permits a saving, so
/// it is safe to ignore.
constexpr StringRef KnownAttributes[] = {"agpr-alloc",
                                         "cluster-dims",
                                         "dx10-clamp",
                                         "expert-scheduling-mode",
                                         "flat-work-group-size",
                                         "ieee",
                                         "implicitarg-num-bytes",
                                         "lds-size",
                                         "max-num-workgroups",
                                         "memory-bound",
                                         "num-sgpr",
                                         "num-vgpr",
                                         "post-sched-strategy",
                                         "sched-strategy",
                                         "unroll-threshold",
                                         "wave-limiter",
                                         "waves-per-eu"};

} // namespace

unsigned majorOf(StringRef Version) {
  unsigned Major = 0;
  return Version.split(BeforeNumber).second.consumeInteger(10, Major) ? 0
                                                                      : Major;
}

Error checkProducer(StringRef Version, bool AllowForks) {
  const auto [Distributor, Rest] = Version.split(BeforeNumber);
  const bool IsRelease =
      Rest.split(' ').first.find_first_not_of("0123456789.") == StringRef::npos;
  if (const unsigned Major = majorOf(Version);
      Major < OldestMajor || Major > LLVM_VERSION_MAJOR)
    return createStringError(
        "this coexec-cc reads the IR of Clang " + Twine(OldestMajor) + " to " +
        Twine(LLVM_VERSION_MAJOR) + ", and the compiler is '" + Version + "'");
  if (!AllowForks && !(IsRelease && is_contained(Distributors, Distributor)))
    return createStringError(
        "'" + Version +
        "' may have workarounds that LLVM " LLVM_VERSION_STRING
        " lacks; --allow-forks accepts that");
  return Error::success();
}

Error checkAttributes(const Module &M) {
  for (const Function &F : M)
    for (const Attribute A : F.getAttributes().getFnAttrs())
      if (StringRef Name = A.isStringAttribute() ? A.getKindAsString() : "";
          Name.consume_front("amdgpu-") && !Name.starts_with("no-") &&
          !is_contained(KnownAttributes, Name))
        return createStringError("the attribute '" + A.getKindAsString() +
                                 "' is unknown");
  return Error::success();
}

} // namespace coexec::launch
