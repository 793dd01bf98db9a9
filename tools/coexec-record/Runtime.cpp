//===- Runtime.cpp - Calls of HIP come to us ------------------------------===//
//
// A program is linked with HIP, or finds its functions with dlsym, or asks HIP
// for them as Triton does. We stand in all three ways, for the first HIP that
// the process uses.
//
//===----------------------------------------------------------------------===//

#include "Loader.h"
#include "Recorder.h"
#include <dlfcn.h>

using namespace coexec::preload;

namespace coexec::record {
namespace {

/// Every HIP has it and we do not, so its address tells one HIP from another.
constexpr const char *Landmark = "hipRuntimeGetVersion";

/// The landmark of the HIP that we stand in for, or null if there is none yet.
const void *runtimeFor(const void *Caller) {
  static constinit std::atomic<void *> Chosen;
  if (void *Known = Chosen)
    return Known;
  void *Found = nextDlsym()(RTLD_NEXT, Landmark);
  if (!Found && Caller)
    Found = findBeside(Caller, Landmark);
  // A call that was compiled to a jump hides its library.
  for (const char *Library : {"libamdhip64.so.8", "libamdhip64.so.7",
                              "libamdhip64.so.6", "libamdhip64.so.5"})
    if (!Found)
      Found = findInLoaded(Library, Landmark);
  // We keep its functions' addresses, so it must stay loaded.
  if (Dl_info Holder; Found && dladdr(Found, &Holder))
    dlopen(Holder.dli_fname, RTLD_LAZY | RTLD_NOLOAD | RTLD_NODELETE);
  void *None = nullptr;
  Chosen.compare_exchange_strong(None, Found);
  return Chosen;
}

void *findOurs(const char *Name) {
  Dl_info Own;
  dladdr(reinterpret_cast<void *>(findOurs), &Own);
  void *Library = dlopen(Own.dli_fname, RTLD_LAZY | RTLD_NOLOAD);
  void *Found = nextDlsym()(Library, Name);
  dlclose(Library);
  dlerror();
  return Found;
}

/// What to give a program that has found \p Real under \p Name.
void *standInFor(const char *Name, void *Real) {
  void *Ours = findOurs(Name);
  if (!Ours || findBeside(Real, Name) != Real)
    return Real;
  const void *Its = findBeside(Real, Landmark);
  const bool IsChosen = Its && Its == runtimeFor(Real);
  if (Its && !IsChosen)
    count(OtherRuntimes);
  dlerror();
  return IsChosen && findBeside(Its, Name) == Real ? Ours : Real;
}

/// A flag can ask HIP for another function than the one that is named.
Status replaceFound(Status Result, const char *Name, void **Function) {
  if (Result != Success || !*Function)
    return Result;
  for (const std::string &Symbol : {Name + std::string("_spt"), {Name}})
    *Function = standInFor(Symbol.c_str(), *Function);
  dlerror();
  return Result;
}

[[gnu::noinline]] void *findHipFunction(void *Library, const char *Name,
                                        const void *Caller) {
  void *Found = nextDlsym()(Library, Name);
  if (!Found || !isOurs(Found))
    return Found ? standInFor(Name, Found) : nullptr;
  // A program that asks whether HIP has a function must get HIP's answer. The
  // last lookup also gives dlerror() its text.
  if (Library == RTLD_DEFAULT && findBeside(Caller, Name))
    return Found;
  return nextDlsym()(RTLD_NEXT, Name) ? Found : nullptr;
}

[[gnu::noinline]] bool isStoodInFor(const char *Name) {
  const std::string_view Text = Name;
  return (Text.starts_with("hip") || Text.starts_with("__hip") ||
          Text.starts_with("_Z24hip")) &&
         findOurs(Name);
}

} // namespace

void *findReal(const char *Name, const void *Caller) {
  const void *Runtime = runtimeFor(Caller);
  // A library behind us may stand in for HIP too.
  void *Found = !Runtime ? nullptr
                : nextDlsym()(RTLD_NEXT, Landmark) == Runtime
                    ? nextDlsym()(RTLD_NEXT, Name)
                    : findBeside(Runtime, Name);
  dlerror();
  return Found;
}

} // namespace coexec::record

using namespace coexec::record;

// NOLINTBEGIN(readability-identifier-naming): the names are not ours.

/// RTLD_NEXT and RTLD_DEFAULT depend on who calls, which dlsym learns from its
/// return address. So this has to end in a jump.
STAND_IN void *dlsym(void *Library, const char *Name) noexcept {
  if (Library != RTLD_NEXT && isStoodInFor(Name))
    return findHipFunction(Library, Name, __builtin_return_address(0));
  return nextDlsym()(Library, Name);
}

STAND_IN Status hipGetProcAddress(const char *Name, void **Function,
                                  int Version, uint64_t Flags, int *Outcome) {
  return replaceFound(
      REAL(hipGetProcAddress)(Name, Function, Version, Flags, Outcome), Name,
      Function);
}

STAND_IN Status hipGetProcAddress_spt(const char *Name, void **Function,
                                      int Version, uint64_t Flags,
                                      int *Outcome) {
  return replaceFound(
      REAL(hipGetProcAddress_spt)(Name, Function, Version, Flags, Outcome),
      Name, Function);
}

STAND_IN Status hipGetDriverEntryPoint(const char *Name, void **Function,
                                       unsigned long long Flags, int *Outcome) {
  return replaceFound(
      REAL(hipGetDriverEntryPoint)(Name, Function, Flags, Outcome), Name,
      Function);
}

STAND_IN Status hipGetDriverEntryPoint_spt(const char *Name, void **Function,
                                           unsigned long long Flags,
                                           int *Outcome) {
  return replaceFound(
      REAL(hipGetDriverEntryPoint_spt)(Name, Function, Flags, Outcome), Name,
      Function);
}

// NOLINTEND(readability-identifier-naming)
