// Registers and launches a kernel as a library does whose code has been moved
// into a kpack archive.

#include <cstdint>
#include <hip/hip_runtime_api.h>

extern "C" void *__hipRegisterFatBinary(const void *);
extern "C" void __hipRegisterFunction(void *, const void *, const char *,
                                      const char *, unsigned, void *, void *,
                                      void *, void *, int *);

const struct {
  uint32_t Magic = 0x4b504948, Version = 1;
  const char *Metadata = "archive.";
  uintptr_t Index = 3;
} Wrapper;

int main() {
  static char Host;
  __hipRegisterFunction(__hipRegisterFatBinary(&Wrapper), &Host, "", "delegate",
                        0, 0, 0, 0, 0, 0);
  void *Data = nullptr, *Pointers[] = {&Data};
  return hipMalloc(&Data, 1024) ||
         hipLaunchKernel(&Host, 1, 64, Pointers, 0, nullptr);
}
