//===- Entry.h - Joins a process's code generation --------------*- C++ -*-===//

#ifndef COEXEC_PLUGIN_HOST_ENTRY_H
#define COEXEC_PLUGIN_HOST_ENTRY_H

namespace coexec {

/// Registers our flags, and adds our passes to every AMDGPU pipeline that this
/// process builds from now on. Call it before the command line is parsed.
void joinCodeGen();

} // namespace coexec

#endif // COEXEC_PLUGIN_HOST_ENTRY_H
