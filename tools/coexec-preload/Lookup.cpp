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

[[gnu::noinline]] void *findAction(void *Library) {
  void *Found = nextDlsym()(Library, ActionName);
  return Found && !isOurs(Found) ? reinterpret_cast<void *>(standInFor(
                                       reinterpret_cast<DoAction>(Found)))
                                 : Found;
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
