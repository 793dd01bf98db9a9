//===- Interception.h - How coexec-cc --exec reaches compilers --*- C++ -*-===//
//
// The environment is all that passes through a build. libCoExecPreload.so reads
// these names too, so nothing here may need LLVM or the C++ library.
//
//===----------------------------------------------------------------------===//

#ifndef COEXEC_SUPPORT_SYSTEM_INTERCEPTION_H
#define COEXEC_SUPPORT_SYSTEM_INTERCEPTION_H

namespace coexec {

/// The launcher's options, quoted as for a shell.
constexpr const char *OptionsVariable = "COEXEC_CC_OPTIONS";

/// Set for the programs that the launcher or the tuner starts. A compiler then
/// runs as itself, and a coexec-cc goes by its command line alone.
constexpr const char *NestedVariable = "COEXEC_CC_NESTED";

/// --exec sets these three: the path of coexec-cc, the file that collects the
/// outcomes, and the word that stands for our inputs in ccache's keys.
constexpr const char *LauncherVariable = "COEXEC_EXEC_LAUNCHER";
constexpr const char *OutcomesVariable = "COEXEC_EXEC_OUTCOMES";
constexpr const char *KeyVariable = "COEXEC_EXEC_KEY";

/// ccache puts its value into each key.
constexpr const char *CcacheKeyVariable = "CCACHE_NAMESPACE";

/// Starts coexec-cc's arguments in place of a Clang driver. The driver's path
/// follows, and then all of its arguments, from the zeroth on.
constexpr const char *AsDriverFlag = "--as-driver";

/// The only argument of a coexec-cc that serves a compile at run time. Its
/// standard input is a socket, on which each message follows its 64-bit size:
///
///   to coexec-cc     the source's name, and then the compiler's object
///   from coexec-cc   AsksForIr, and flags that each end in a NUL
///   to coexec-cc     what the same compile gives with those flags added
///   from coexec-cc   GivesObject, and the object to use instead
///
/// coexec-cc may ask any number of times, and may hang up at any point.
constexpr const char *AtRunTimeFlag = "--at-run-time";
constexpr char AsksForIr = 'I';
constexpr char GivesObject = 'O';

} // namespace coexec

#endif // COEXEC_SUPPORT_SYSTEM_INTERCEPTION_H
