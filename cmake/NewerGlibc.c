//===- NewerGlibc.c - What prebuilt archives ask of a newer glibc ---------===//
//
// The wheel links Debian's archives of LLVM and SQLite against glibc 2.28. They
// were compiled with a later release's headers, and so name a few symbols that
// it lacks. If they come to name another, the link fails and says which.
//
//===----------------------------------------------------------------------===//

#include <malloc.h>
#include <stdint.h>
#include <stdlib.h>
#include <sys/random.h>
#include <time.h>
#include <unistd.h>

// A library that the program loads must get the machine's own.
#pragma GCC visibility push(hidden)

#if !__GLIBC_PREREQ(2, 32)
// Zero says that there may be other threads, which is always safe.
char __libc_single_threaded = 0;
#endif

#if !__GLIBC_PREREQ(2, 33)
struct mallinfo2 {
  size_t arena, ordblks, smblks, hblks, hblkhd, usmblks, fsmblks, uordblks,
      fordblks, keepcost;
};

// For LLVM's timers. The old counters wrap at 4 GiB.
struct mallinfo2 mallinfo2(void) {
  const struct mallinfo Old = mallinfo();
  return (struct mallinfo2){(unsigned)Old.arena,    (unsigned)Old.ordblks,
                            (unsigned)Old.smblks,   (unsigned)Old.hblks,
                            (unsigned)Old.hblkhd,   (unsigned)Old.usmblks,
                            (unsigned)Old.fsmblks,  (unsigned)Old.uordblks,
                            (unsigned)Old.fordblks, (unsigned)Old.keepcost};
}
#endif

#if !__GLIBC_PREREQ(2, 36)
// LLVM names temporary files with it, and tries again if a name is taken. So
// the clock will do where a sandbox or an old kernel has no getrandom.
uint32_t arc4random(void) {
  uint32_t Number;
  if (getrandom(&Number, sizeof Number, GRND_NONBLOCK) == sizeof Number)
    return Number;
  struct timespec Now;
  clock_gettime(CLOCK_REALTIME, &Now);
  const uint64_t Seed = (uint64_t)getpid() << 32 | (uint64_t)Now.tv_nsec;
  return Seed * 0x9e3779b97f4a7c15 >> 32;
}
#endif

#if !__GLIBC_PREREQ(2, 38)
// C23's versions also take the prefix 0b. LLVM builds with either.
#define AS_BEFORE_C23(Type, Name)                                              \
  Type __isoc23_##Name(const char *Text, char **End, int Base) {               \
    return Name(Text, End, Base);                                              \
  }
AS_BEFORE_C23(long, strtol)
AS_BEFORE_C23(long long, strtoll)
AS_BEFORE_C23(unsigned long, strtoul)
AS_BEFORE_C23(unsigned long long, strtoull)
#endif

#pragma GCC visibility pop
