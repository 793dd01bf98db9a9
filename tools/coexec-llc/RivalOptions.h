//===- RivalOptions.h - coexec-llc against another's code -------*- C++ -*-===//

#ifndef COEXEC_LLC_RIVALOPTIONS_H
#define COEXEC_LLC_RIVALOPTIONS_H

#include "coexec/Compile/Compile.h"
#include "llvm/Support/CommandLine.h"

namespace coexec {

/// The flags by which other programs reach compile().
class RivalOptions {
public:
  explicit RivalOptions(llvm::cl::OptionCategory &Category);

  /// Exits if the flags do not fit together.
  void check() const;

  /// Each of these writes the verdict. The first returns the winner.
  std::string compete(const IrRequest &Request,
                      llvm::LLVMContext &Context) const;
  void screenRival() const;
  void judgeBuilt(const IrRequest &Request, llvm::LLVMContext &Context) const;

  llvm::cl::opt<std::string> Rival{"rival"};
  llvm::cl::opt<std::string> Built{"built"};
  llvm::cl::opt<bool> ScreenOnly{"screen-only"};
  llvm::cl::opt<std::string> VerdictFile{"verdict"};

private:
  llvm::Expected<std::string> finish(llvm::StringRef Code) const;
  void publish(const CompileReport &Report) const;

  llvm::cl::opt<bool> OptIn{"opt-in"};
  llvm::cl::opt<bool> Force{"force"};
  llvm::cl::list<std::string> Kernels{"only-kernel"};
  llvm::cl::list<std::string> Link{"link-with"};
  llvm::cl::opt<std::string> Exchange{"assemble-through"};
};

} // namespace coexec

#endif // COEXEC_LLC_RIVALOPTIONS_H
