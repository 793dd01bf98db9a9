//===- Serialize.h - JSON for the tuner's structs ---------------*- C++ -*-===//

#ifndef COEXEC_TUNE_SERIALIZE_H
#define COEXEC_TUNE_SERIALIZE_H

#include "coexec/Support/Serialize.h"

namespace coexec::tune {

// llvm::json finds these by argument-dependent lookup, which searches a type's
// own namespace but not the ones around it.
using coexec::fromJSON;
using coexec::toJSON;

} // namespace coexec::tune

#endif // COEXEC_TUNE_SERIALIZE_H
