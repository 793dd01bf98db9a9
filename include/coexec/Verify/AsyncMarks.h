//===- AsyncMarks.h - A wait for a mark covers its copies -------*- C++ -*-===//
//
// A wait for N marks finishes every copy that more than N marks have followed.
// LLVM turns that into counts, and loses the copies before an empty group:
//
//   global_load_lds_dword ...
//   ; asyncmark
//   ; asyncmark
//   ; wait_asyncmark(0)          LLVM 23 leaves out s_waitcnt vmcnt(0)
//   ds_read_b32 ...
//
// Marks emit nothing, so only the plugin can apply this rule.
//
//===----------------------------------------------------------------------===//

#ifndef COEXEC_VERIFY_ASYNCMARKS_H
#define COEXEC_VERIFY_ASYNCMARKS_H

#include "coexec/Verify/FinalCode.h"

namespace coexec::verify {

/// A copy that, on some path, is still in flight at the first access or barrier
/// after the wait for its mark.
struct UnawaitedCopy {
  unsigned Copy = 0;
  unsigned MarkWait = 0;
  HardwareCounter Counter = LoadCnt;
  unsigned Count = 0; ///< The loosest wait that would do, at MarkWait.
};

/// \p Code must have the marks and their waits among its instructions.
std::vector<UnawaitedCopy> findUnawaitedCopies(const FinalCode &Code);

} // namespace coexec::verify

#endif // COEXEC_VERIFY_ASYNCMARKS_H
