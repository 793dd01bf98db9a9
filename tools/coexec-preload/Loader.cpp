//===- Loader.cpp - Lookups from a library that stands in -----------------===//

#include "Loader.h"
#include <atomic>
#include <dlfcn.h>

namespace coexec::preload {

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

bool isOurs(const void *Address) {
  Dl_info Theirs, Ours;
  return dladdr(Address, &Theirs) &&
         dladdr(reinterpret_cast<void *>(isOurs), &Ours) &&
         Theirs.dli_fbase == Ours.dli_fbase;
}

void *findInLoaded(const char *Path, const char *Name) {
  void *Library = dlopen(Path, RTLD_LAZY | RTLD_NOLOAD);
  if (!Library)
    return nullptr;
  void *Found = nextDlsym()(Library, Name);
  dlclose(Library);
  return Found && !isOurs(Found) ? Found : nullptr;
}

void *findBeside(const void *Address, const char *Name) {
  Dl_info Holder;
  return dladdr(Address, &Holder) ? findInLoaded(Holder.dli_fname, Name)
                                  : nullptr;
}

} // namespace coexec::preload
