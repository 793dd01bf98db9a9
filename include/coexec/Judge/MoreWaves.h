//===- MoreWaves.h - What a higher occupancy would gain ---------*- C++ -*-===//

#ifndef COEXEC_JUDGE_MOREWAVES_H
#define COEXEC_JUDGE_MOREWAVES_H

#include "coexec/Judge/Contestant.h"

namespace coexec {

/// A clause that says how a kernel with matrix work could fit more waves, and
/// gain by it: without its author's maximum, or with a little less LDS. Empty
/// if neither would do much. The model has no caches, which more waves may
/// thrash, so this is only ever advice.
std::string adviseOnWaves(const Contestant &Build);

} // namespace coexec

#endif // COEXEC_JUDGE_MOREWAVES_H
