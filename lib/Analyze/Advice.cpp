//===- Advice.cpp - What each cause means, and what to do about it --------===//

#include "coexec/Analyze/Advice.h"

using namespace llvm;

namespace coexec {

const CauseText &textOf(Cause Why) {
  static constexpr CauseText Texts[] = {
      {"memory_wait", "wait for global memory",
       "Issue global loads earlier, or prefetch one more tile."},
      {"lds_wait", "wait for LDS",
       "Put matrix work between each LDS access and its wait."},
      {"scalar_wait", "wait for a scalar load",
       "Load scalars ahead of the loop, or an iteration early."},
      {"barrier", "barrier",
       "Double-buffer LDS to drop a barrier, or keep matrix work in flight "
       "across it."},
      {"memory_queue", "full memory queue",
       "Spread global loads over the iteration, or load less for each "
       "product."},
      {"lds_queue", "full LDS queue",
       "Spread LDS accesses between the matrix instructions."},
      {"hazard_padding", "hazard padding",
       "Put independent work between a result and its first use."},
      {"dependence", "vector latency",
       "Interleave independent chains of vector work."},
      {"vector", "exposed vector work",
       "Move vector work under matrix instructions that do not need it."},
      {"transcendental", "exposed transcendentals",
       "Spread exponentials under the matrix instructions."},
      {"packed_math", "packed math",
       "Use plain f32 operations near matrix instructions; packed ones cannot "
       "overlap."},
      {"copy", "register copies",
       "Keep each accumulator in one place; unrolling by two removes copies of "
       "prefetched data."},
      {"spill", "spills",
       "Use a smaller tile or fewer waves, so that nothing spills."},
      {"memory_issue", "issuing LDS and memory work",
       "Use wider accesses, and issue them under matrix instructions."},
      {"scalar_issue", "issuing scalar work and waits",
       "Move address arithmetic under matrix instructions or out of the loop."},
      {"matrix_issue", "scale loads and changes of shape",
       "Group matrix instructions of one shape, and leave a slot free for each "
       "scale load."},
      {"interlock", "wait for the pipeline to drain",
       "Issue LDS and memory instructions in groups, and not straight after "
       "the wave's vector work."},
      {"branch", "taken branches",
       "Put a matrix instruction just before the branch, or unroll the loop."}};
  static_assert(std::size(Texts) == static_cast<size_t>(Cause::Branch) + 1);
  return Texts[static_cast<size_t>(Why)];
}

} // namespace coexec
