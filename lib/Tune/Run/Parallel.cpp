//===- Parallel.cpp - A parallel loop that stops at an error --------------===//

#include "coexec/Tune/Run/Parallel.h"
#include "coexec/Support/Assert.h"
#include "llvm/Support/ThreadPool.h"
#include <atomic>
#include <mutex>

using namespace llvm;

namespace coexec::tune {

Error forEachInParallel(size_t Items, size_t Lanes,
                        function_ref<Error(size_t, size_t)> Task) {
  if (Items == 0)
    return Error::success();
  COEXEC_ASSERT(Lanes > 0, "the items have nowhere to run");
  std::atomic<size_t> Next = 0;
  std::mutex Lock;
  std::optional<std::string> Failure;
  DefaultThreadPool Pool(hardware_concurrency(Lanes));
  for (size_t Lane = 0; Lane < std::min(Lanes, Items); ++Lane)
    Pool.async([&, Lane] {
      for (size_t Item = Next++; Item < Items; Item = Next++) {
        if (Error E = Task(Lane, Item)) {
          const std::scoped_lock Held(Lock);
          Failure = Failure.value_or(toString(std::move(E)));
          Next = Items;
        }
      }
    });
  Pool.wait();
  return Failure ? createStringError(*Failure) : Error::success();
}

} // namespace coexec::tune
