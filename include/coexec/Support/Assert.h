//===- Assert.h - Assertions that do not depend on NDEBUG -------*- C++ -*-===//
//
// The layout of LLVM's classes depends on NDEBUG, so we must define it as the
// host compiler did, and assert() would be off in every released LLVM. The
// CMake option COEXEC_ASSERTIONS turns these on instead. The tests use it.
//
//===----------------------------------------------------------------------===//

#ifndef COEXEC_SUPPORT_ASSERT_H
#define COEXEC_SUPPORT_ASSERT_H

#include <cstdio>
#include <cstdlib>

namespace coexec {

#ifdef COEXEC_ASSERTIONS
constexpr bool AssertionsEnabled = true;
#else
constexpr bool AssertionsEnabled = false;
#endif

[[noreturn]] inline void failAssertion(const char *File, int Line,
                                       const char *Message) {
  std::fprintf(stderr, "coexec: %s:%d: assertion failed: %s\n", File, Line,
               Message);
  std::abort();
}

} // namespace coexec

/// \p Condition is always compiled, but only evaluated with assertions on.
#define COEXEC_ASSERT(Condition, Message)                                      \
  (!::coexec::AssertionsEnabled || (Condition)                                 \
       ? void()                                                                \
       : ::coexec::failAssertion(__FILE__, __LINE__, Message))

#endif // COEXEC_SUPPORT_ASSERT_H
