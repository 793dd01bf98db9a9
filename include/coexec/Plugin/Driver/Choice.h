//===- Choice.h - Which plans the guard tries, and in what order --*- C++
//-*-===//
//
// It retreats by steps: both stages, then post-RA only, then stock. Plans that
// keep the author's hints go first, since the others have to beat them clearly.
//
//===----------------------------------------------------------------------===//

#ifndef COEXEC_PLUGIN_DRIVER_CHOICE_H
#define COEXEC_PLUGIN_DRIVER_CHOICE_H

#include "coexec/Plugin/Driver/Guard.h"

namespace coexec {

/// Tries the plans that start at \p When, where the function now is. Returns
/// whether \p Result is final; if not, call again after allocation.
bool choosePlan(Stage When, const Subject &Function, Verdict &Result);

} // namespace coexec

#endif // COEXEC_PLUGIN_DRIVER_CHOICE_H
