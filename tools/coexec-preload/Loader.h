//===- Loader.h - Lookups from a library that stands in ---------*- C++ -*-===//
//
// Each of our preloaded libraries has its own copy of these, and its own dlsym.
//
//===----------------------------------------------------------------------===//

#ifndef COEXEC_PRELOAD_LOADER_H
#define COEXEC_PRELOAD_LOADER_H

namespace coexec::preload {

using Lookup = void *(*)(void *, const char *);

/// The dlsym that the program would have called without this library.
Lookup nextDlsym();

/// Whether \p Address is in this library.
bool isOurs(const void *Address);

/// These two look in a library that is already loaded, and in those that it
/// needs. They never find this library's own.
void *findInLoaded(const char *Path, const char *Name);
void *findBeside(const void *Address, const char *Name);

} // namespace coexec::preload

#endif // COEXEC_PRELOAD_LOADER_H
