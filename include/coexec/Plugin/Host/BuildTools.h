//===- BuildTools.h - The plugin as an input of the build -------*- C++ -*-===//

#ifndef COEXEC_PLUGIN_HOST_BUILDTOOLS_H
#define COEXEC_PLUGIN_HOST_BUILDTOOLS_H

namespace coexec {

/// Make, Ninja, ccache and sccache do not know that -fpass-plugin and our
/// settings name files. If the host is Clang, this adds those to the dependency
/// file that it writes, and to what it preprocesses for a cache. Clang has no
/// hook for either, so that happens as it exits.
void showInputsToBuildTools();

} // namespace coexec

#endif // COEXEC_PLUGIN_HOST_BUILDTOOLS_H
