//===- Kpack.cpp - Gets a code object that lies in an archive -------------===//
//
// ROCm 10's own libraries, and its PyTorch, keep their device code in .kpack
// files. We ask the library with which HIP reads them, as HIP does.
//
//===----------------------------------------------------------------------===//

#include "Recorder.h"

namespace coexec::record {

// NOLINTBEGIN(readability-identifier-naming): the names are not ours.
Status kpack_cache_create(void **Cache);
Status kpack_load_code_object(void *Cache, const void *Metadata,
                              const char *Path, uint32_t Index,
                              const char *const *Targets, size_t TargetCount,
                              void **Code, size_t *Bytes);
void kpack_free_code_object(void *Code);
// NOLINTEND(readability-identifier-naming)

std::string readKpack(const FatBinaryWrapper &Wrapper, const std::string &Path,
                      const std::string &Target, std::string &Code) {
  static void *const Cache = [] {
    void *Created = nullptr;
    return REAL(kpack_cache_create)(&Created) == Success ? Created : nullptr;
  }();
  const std::string Isa = "amdgcn-amd-amdhsa--" + Target;
  const char *const Targets[] = {Isa.c_str()};
  void *Loaded = nullptr;
  size_t Bytes = 0;
  if (!Cache || REAL(kpack_load_code_object)(Cache, Wrapper.Image, Path.c_str(),
                                             Wrapper.KpackIndex, Targets, 1,
                                             &Loaded, &Bytes) != Success)
    return "its kpack archives give no code for " + Target;
  Code.assign(static_cast<const char *>(Loaded), Bytes);
  REAL(kpack_free_code_object)(Loaded);
  return "";
}

} // namespace coexec::record
