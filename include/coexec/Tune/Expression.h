//===- Expression.h - Arithmetic in launch files ----------------*- C++ -*-===//

#ifndef COEXEC_TUNE_EXPRESSION_H
#define COEXEC_TUNE_EXPRESSION_H

#include "llvm/Support/Error.h"
#include <map>

namespace coexec::tune {

using Variables = std::map<std::string, double, std::less<>>;

/// Takes numbers, \p Known names, + - * /, parentheses and ceil().
llvm::Expected<double> evaluate(llvm::StringRef Text, const Variables &Known);

} // namespace coexec::tune

#endif // COEXEC_TUNE_EXPRESSION_H
