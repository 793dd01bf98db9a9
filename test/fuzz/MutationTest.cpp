//===- MutationTest.cpp - Seeded damage to each format --------------------===//

#include "Formats.h"
#include "coexec/Support/System/Files.h"
#include <gtest/gtest.h>
#include <random>

using namespace coexec;
using namespace llvm;

namespace {

std::string damaged(std::string Bytes, std::mt19937 &Random) {
  constexpr StringRef Tokens[] = {"-",     "0",   "99999999999999999999",
                                  "1e999", "[",   "]",
                                  "{",     "}",   "\"",
                                  ",",     ":",   "\n",
                                  " ",     "\xff"};
  for (unsigned Edits = 1 + Random() % 2; Edits != 0 && !Bytes.empty();
       --Edits) {
    const size_t At = Random() % Bytes.size(), Length = 1 + Random() % 40;
    switch (Random() % 4) {
    case 0:
      Bytes[At] = static_cast<char>(Random());
      break;
    case 1:
      Bytes.erase(At, Length);
      break;
    case 2:
      Bytes.insert(At, Bytes.substr(Random() % Bytes.size(), Length));
      break;
    default:
      Bytes.insert(At, Tokens[Random() % std::size(Tokens)]);
    }
  }
  return Bytes;
}

class Mutations : public testing::TestWithParam<fuzz::Format> {};

TEST_P(Mutations, AreReadOrRefused) {
  const fuzz::Format &Format = GetParam();
  const std::string Seed =
      cantFail(readFile((COEXEC_TEST_DIR "/" + Format.Seed).str(), 1));
  EXPECT_TRUE(Format.Accepts(Seed));
  const unsigned Trials = std::getenv("COEXEC_STRESS") ? 20000 : 300;
  std::mt19937 Random(1); // NOLINT(bugprone-random-generator-seed)
  unsigned Refused = 0;
  for (unsigned Trial = 0; Trial < Trials; ++Trial)
    Refused += Format.Accepts(damaged(Seed, Random)) ? 0 : 1;
  EXPECT_GT(Refused, 0U);
}

INSTANTIATE_TEST_SUITE_P(EachFormat, Mutations,
                         testing::ValuesIn(fuzz::allFormats()),
                         [](const auto &Info) {
                           return Info.param.Name.str();
                         });

} // namespace
