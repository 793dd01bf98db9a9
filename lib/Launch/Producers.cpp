//===- Producers.cpp - Whose IR our back end may take ---------------------===//

#include "coexec/Launch/Producers.h"
#include "llvm/ADT/STLExtras.h"
#include "llvm/Config/llvm-config.h"

using namespace llvm;

namespace coexec::launch {
namespace {

constexpr unsigned OldestMajor = 19;
constexpr StringRef BeforeNumber = "clang version ";

/// These ship LLVM's releases, whose workarounds for each GPU a later release
/// has too. A fork may have others.
constexpr StringRef Distributors[] = {"", "Debian ", "Ubuntu "};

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

} // namespace coexec::launch
