//===- ArgumentsTest.cpp - From a launch file to a kernel's bytes ---------===//

#include "coexec/Tune/Compile/Signature.h"
#include "coexec/Tune/Input/Expression.h"
#include "coexec/Tune/Worker/Buffers.h"
#include <gtest/gtest.h>
#include <set>

using namespace coexec;
using namespace coexec::tune;
using llvm::cantFail;

namespace {

Argument argument(ArgumentKind Kind, Element Type) {
  Argument A;
  A.Kind = Kind;
  A.Type = Type;
  return A;
}

TEST(Expression, FollowsPrecedence) {
  const Variables Known = {{"N", 100}};
  EXPECT_EQ(cantFail(evaluate("2 + N * 3 - -4 / (1 + 1)", Known)), 304);
  EXPECT_EQ(cantFail(evaluate("ceil(N / 64) * 1e3", Known)), 2000);
  for (const char *Bad : {"", "M", "1 +", "(1", "1 / 0", "1,5", "2 N"})
    EXPECT_FALSE(llvm::expectedToOptional(evaluate(Bad, Known))) << Bad;
}

TEST(Signature, AStructureTakesSeveralArguments) {
  // kernel(struct { char; double *; int; }, short)
  const KernelMetadata Kernel{
      "kernel", {{0, 24, false}, {24, 2, false}}, 32, 0, 64};
  Dispatch D;
  D.Block = {64, 1, 1};
  D.Arguments = {argument(ArgumentKind::Value, Element::I8),
                 argument(ArgumentKind::Output, Element::F64),
                 argument(ArgumentKind::Value, Element::I32),
                 argument(ArgumentKind::Value, Element::U32), // The padding.
                 argument(ArgumentKind::Value, Element::I16)};
  const Dispatch Bound = cantFail(bindArguments(Kernel, D));
  for (const auto [A, Offset] :
       llvm::zip_equal(Bound.Arguments, std::array{0U, 8U, 16U, 20U, 24U}))
    EXPECT_EQ(A.Offset, Offset);
}

TEST(Buffers, FillsAreRepeatableAndInRange) {
  Argument A = argument(ArgumentKind::Input, Element::I8);
  A.Count = 1000;
  A.Contents = Fill::Random;
  A.Low = -2;
  A.High = 3;
  const std::string Bytes = cantFail(initialContents(A, 1));
  EXPECT_EQ(Bytes, cantFail(initialContents(A, 1)));
  EXPECT_NE(Bytes, cantFail(initialContents(A, 2)));
  EXPECT_EQ(std::set<int8_t>(Bytes.begin(), Bytes.end()),
            (std::set<int8_t>{-2, -1, 0, 1, 2, 3}));
}

TEST(Elements, EachFormatHasItsOwnOne) {
  EXPECT_EQ(encode(Element::F16, 1), 0x3c00U);
  EXPECT_EQ(encode(Element::BF16, 1), 0x3f80U);
  EXPECT_EQ(encode(Element::E4M3, 1), 0x38U);
  EXPECT_EQ(encode(Element::E4M3Fnuz, 1), 0x40U);
}

TEST(Elements, NoToleranceExcusesANan) {
  const llvm::StringRef One("\x00\x3c", 2), Nan("\x00\x7e", 2);
  EXPECT_NE(findMismatch(Element::F16, Nan, One, {1e9, 1e9}), "");
}

} // namespace
