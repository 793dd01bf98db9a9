//===- Lookup.cpp - Calls of comgr come to us -----------------------------===//
//
// hipRTC either is linked with comgr, or finds it with dlopen and dlsym. We
// stand in both ways, so it does not matter how a program finds hipRTC. One
// process may hold several comgrs, as when PyTorch brings its own.
//
//===----------------------------------------------------------------------===//

#include "Preload.h"
#include <atomic>
#include <cstring>
#include <dlfcn.h>

namespace coexec::preload {
namespace {

constexpr const char *ActionName = "amd_comgr_do_action";

using Lookup = void *(*)(void *, const char *);

/// A sanitizer's runtime calls dlsym before any constructor has run.
Lookup nextDlsym() {
  static constinit std::atomic<Lookup> Next;
  if (const Lookup Known = Next.load())
    return Known;
  // The first versions on x86-64, on Arm and POWER, and anywhere.
  constexpr const char *Versions[] = {"GLIBC_2.2.5", "GLIBC_2.17",
                                      "GLIBC_2.34"};
  for (const char *Version : Versions)
    if (void *Libc = dlvsym(RTLD_NEXT, "dlsym", Version)) {
      // Another preloaded library may have one too.
      Next = reinterpret_cast<Lookup>(
          reinterpret_cast<Lookup>(Libc)(RTLD_NEXT, "dlsym"));
      break;
    }
  return Next.load();
}

constexpr size_t MostComgrs = 4;
constinit std::atomic<DoAction> Comgrs[MostComgrs];

template <size_t Index>
Status doActionOf(int Kind, Handle Info, Handle Inputs, Handle Outputs) {
  return doAction(Comgrs[Index].load(), Kind, Info, Inputs, Outputs);
}

/// Once there is no stand-in left, a comgr keeps its own code.
template <size_t Index = 0> DoAction standInFor(DoAction Real) {
  if constexpr (Index == MostComgrs) {
    return Real;
  } else {
    DoAction Held = nullptr;
    return Comgrs[Index].compare_exchange_strong(Held, Real) || Held == Real
               ? doActionOf<Index>
               : standInFor<Index + 1>(Real);
  }
}

bool isOurs(const void *Address) {
  Dl_info Theirs, Ours;
  return dladdr(Address, &Theirs) && dladdr(Comgrs, &Ours) &&
         Theirs.dli_fbase == Ours.dli_fbase;
}

[[gnu::noinline]] void *findAction(void *Library) {
  void *Found = nextDlsym()(Library, ActionName);
  return Found && !isOurs(Found) ? reinterpret_cast<void *>(standInFor(
                                       reinterpret_cast<DoAction>(Found)))
                                 : Found;
}

void *findInLoaded(const char *Path, const char *Name) {
  void *Library = dlopen(Path, RTLD_LAZY | RTLD_NOLOAD);
  if (!Library)
    return nullptr;
  void *Found = nextDlsym()(Library, Name);
  dlclose(Library);
  return Found && !isOurs(Found) ? Found : nullptr;
}

/// What the loader would have bound \p Caller to, if we were not there.
DoAction actionFor(const void *Caller) {
  void *Found = nextDlsym()(RTLD_NEXT, ActionName);
  if (!Found)
    Found = findBeside(Caller, ActionName);
  // A call that was compiled to a jump hides its library.
  constexpr const char *Libraries[] = {"libamd_comgr.so.3",
                                       "libamd_comgr.so.2"};
  for (const char *Library : Libraries)
    if (!Found)
      Found = findInLoaded(Library, ActionName);
  return reinterpret_cast<DoAction>(Found);
}

} // namespace

void *findBeside(const void *Address, const char *Name) {
  Dl_info Holder;
  return dladdr(Address, &Holder) ? findInLoaded(Holder.dli_fname, Name)
                                  : nullptr;
}

} // namespace coexec::preload

using namespace coexec::preload;

// NOLINTBEGIN(readability-identifier-naming): the names are not ours.
#pragma GCC visibility push(default)

extern "C" Status amd_comgr_do_action(int Kind, Handle Info, Handle Inputs,
                                      Handle Outputs) {
  constexpr Status Failed = 1;
  const DoAction Real = actionFor(__builtin_return_address(0));
  return Real ? doAction(Real, Kind, Info, Inputs, Outputs) : Failed;
}

/// RTLD_NEXT and RTLD_DEFAULT depend on who calls, which dlsym learns from its
/// return address. So this has to end in a jump.
extern "C" void *dlsym(void *Library, const char *Name) noexcept {
  if (Library != RTLD_NEXT && Library != RTLD_DEFAULT &&
      strcmp(Name, ActionName) == 0)
    return findAction(Library);
  return nextDlsym()(Library, Name);
}

#pragma GCC visibility pop
// NOLINTEND(readability-identifier-naming)
