//===- TemporaryAttribute.h - Steers one of LLVM's passes -------*- C++ -*-===//

#ifndef COEXEC_PLUGIN_HOST_TEMPORARYATTRIBUTE_H
#define COEXEC_PLUGIN_HOST_TEMPORARYATTRIBUTE_H

#include "llvm/IR/Function.h"

namespace coexec {

/// While it lives, the function has this attribute in place of the user's.
class TemporaryAttribute {
public:
  TemporaryAttribute(llvm::Function &F, llvm::StringRef Name,
                     llvm::StringRef Value)
      : F(F), Name(Name), Users(F.getFnAttribute(Name)) {
    F.addFnAttr(Name, Value);
  }
  TemporaryAttribute(const TemporaryAttribute &) = delete;
  TemporaryAttribute &operator=(const TemporaryAttribute &) = delete;
  ~TemporaryAttribute() {
    F.removeFnAttr(Name);
    if (Users.isValid())
      F.addFnAttr(Users);
  }

private:
  llvm::Function &F;
  llvm::StringRef Name;
  llvm::Attribute Users;
};

} // namespace coexec

#endif // COEXEC_PLUGIN_HOST_TEMPORARYATTRIBUTE_H
