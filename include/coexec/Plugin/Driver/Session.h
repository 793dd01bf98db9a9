//===- Session.h - Decides which functions are ours -------------*- C++ -*-===//

#ifndef COEXEC_PLUGIN_DRIVER_SESSION_H
#define COEXEC_PLUGIN_DRIVER_SESSION_H

#include "coexec/Plugin/Host/Passes.h"

namespace coexec {

/// The session of a compile that the user asked for.
std::shared_ptr<Session> createSession();

} // namespace coexec

#endif // COEXEC_PLUGIN_DRIVER_SESSION_H
