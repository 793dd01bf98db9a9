//===- Expression.h - Arithmetic in launch files ----------------*- C++ -*-===//
//
// A launch file gives each count as a formula of the problem size, so that one
// file serves many sizes. With N = 100 and wave = 64, "ceil(N / wave)" is 2.
//
//   sum     = product {("+" | "-") product}
//   product = factor {("*" | "/") factor}
//   factor  = ("+" | "-") factor | ["ceil"] "(" sum ")" | name | number
//
// Division does not truncate, so a size that does not divide evenly is reported
// instead of launching too few workgroups.
//
//===----------------------------------------------------------------------===//

#ifndef COEXEC_TUNE_INPUT_EXPRESSION_H
#define COEXEC_TUNE_INPUT_EXPRESSION_H

#include "llvm/Support/Error.h"
#include <map>

namespace coexec::tune {

using Variables = std::map<std::string, double, std::less<>>;

llvm::Expected<double> evaluate(llvm::StringRef Text, const Variables &Known);

} // namespace coexec::tune

#endif // COEXEC_TUNE_INPUT_EXPRESSION_H
