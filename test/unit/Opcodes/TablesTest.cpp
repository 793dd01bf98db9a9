//===- TablesTest.cpp - The two tables against LLVM's opcodes -------------===//

#include "coexec/Model/OpcodeTable.h"
#include "coexec/Model/Opcodes.h"
#include "coexec/Object/McTarget.h"
#include "coexec/Verify/Opcodes.h"
#include "llvm/ADT/Sequence.h"
#include "llvm/Config/llvm-config.h"
#include <gtest/gtest.h>

using namespace coexec;
using namespace llvm;

namespace {

constexpr StringRef AllPatterns[] = {
#define TRAIT(Name, Patterns) StringRef(Patterns),
#define SCALAR(Name, Patterns) StringRef(Patterns),
#define PROPERTY(Field, Value, Patterns) StringRef(Patterns),
#define WAIT(Of, Bits, Gfx9Bits, Patterns) StringRef(Patterns),
#include "coexec/Model/Opcodes.def"
#define FEATURE(Name, Patterns) StringRef(Patterns),
#define PROPERTY(Field, Value, Patterns) StringRef(Patterns),
#define WAIT(Of, Bits, Gfx9Bits, Patterns) StringRef(Patterns),
#include "coexec/Verify/Opcodes.def"
};

constexpr StringRef BuiltNames[] = {
#define NAME(Name, Text) Text,
#include "coexec/Model/Opcodes.def"
};

/// \p Glob, and a copy with each alternative in place of its braces.
std::vector<std::string> variantsOf(StringRef Glob) {
  std::vector<std::string> Variants{Glob.str()};
  for (size_t Open = Glob.find('{'); Open != StringRef::npos;
       Open = Glob.find('{', Open + 1)) {
    const auto [List, Rest] = Glob.substr(Open + 1).split('}');
    for (const StringRef One : split(List, ','))
      Variants.push_back((Glob.take_front(Open) + One + Rest).str());
  }
  return Variants;
}

class OpcodeTables : public testing::Test {
protected:
  OpcodeTables() {
    for (const unsigned Opcode : seq(Mc.Opcodes->getNumOpcodes()))
      Names.push_back(Mc.Opcodes->getName(Opcode));
    if (LLVM_VERSION_MAJOR < 23)
      Names.insert(Names.end(), {"ASYNCMARK", "WAIT_ASYNCMARK"});
  }

  /// The parts of \p Patterns that match no opcode.
  std::vector<std::string> findTypos(StringRef Patterns) const {
    std::vector<std::string> Typos;
    for (const StringRef Glob : split(Patterns, ' ')) {
      for (const std::string &Variant : variantsOf(Glob.ltrim('!'))) {
        const NamePatterns One(Variant);
        if (none_of(Names, [&](StringRef Name) { return One.match(Name); }))
          Typos.push_back(Variant);
      }
    }
    return Typos;
  }

  McTarget Mc{"gfx950", ""};
  std::vector<StringRef> Names;
};

TEST(NamePatterns, MatchANameOrItsStem) {
  const NamePatterns Patterns("S_BARRIER V_*_dpp* !V_NOP*");
  EXPECT_TRUE(Patterns.match("S_BARRIER_vi"));
  EXPECT_TRUE(Patterns.match("V_MOV_B32_dpp_gfx11"));
  EXPECT_FALSE(Patterns.match("S_BARRIER_WAIT"));
  EXPECT_FALSE(Patterns.match("V_NOP_dpp"));
}

TEST_F(OpcodeTables, EveryAlternativeOfEveryPatternMatchesAnOpcode) {
  EXPECT_EQ(findTypos("S_NOP V_{EXP,LGO}_F32"),
            std::vector<std::string>{"V_LGO_F32"});
  for (const StringRef Patterns : AllPatterns)
    EXPECT_EQ(findTypos(Patterns), std::vector<std::string>());
}

TEST_F(OpcodeTables, EveryOpcodeThatWeBuildExists) {
  for (const StringRef Text : BuiltNames)
    EXPECT_TRUE(any_of(Names, [&](StringRef Name) {
      return Text.trim('_') == Text ? Name == Text : Name.contains(Text);
    })) << Text.str();
}

/// Each table is the other's second opinion.
TEST_F(OpcodeTables, AgreeWhereTheySayTheSame) {
  using verify::Pipeline;
  constexpr std::pair<OpcodeTrait, verify::Feature> Twins[] = {
      {OpcodeTrait::SignalsBarrier, verify::Barrier},
      {OpcodeTrait::SetsHardwareRegister, verify::SetsHardwareRegister},
      {OpcodeTrait::CopiesLds, verify::CopiesLds},
      {OpcodeTrait::LoadsIntoLds, verify::FillsLds},
      {OpcodeTrait::Async, verify::Async},
      {OpcodeTrait::Atomic, verify::Atomic},
      {OpcodeTrait::BlockedByMatrix, verify::PackedMath},
      {OpcodeTrait::Sparse, verify::Sparse},
      {OpcodeTrait::Scaled, verify::Scaled}};
  for (const unsigned Opcode : seq(Mc.Opcodes->getNumOpcodes())) {
    const OpcodeRef Ours(Opcode, *Mc.Opcodes);
    const verify::OpcodeMeaning &Theirs =
        verify::meaningOf(Opcode, *Mc.Opcodes);
    SCOPED_TRACE(Ours.name().str());
    for (const auto &[Trait, Feature] : Twins)
      ASSERT_EQ(Ours.is(Trait), Theirs.has(Feature));
    ASSERT_EQ(Ours.is(Kind::Matrix), Theirs.Runs == Pipeline::Matrix);
    ASSERT_EQ(Ours.is(Kind::Lds), Theirs.Runs == Pipeline::Lds);
    ASSERT_EQ(Ours.is(Kind::Memory), Theirs.Runs == Pipeline::Memory &&
                                         !Theirs.has(verify::CacheControl));
    ASSERT_EQ(Ours.is(Kind::Trans), Theirs.has(verify::Transcendental));
    ASSERT_EQ(Ours->Waits.size(), Theirs.CountFields.size());
  }
}

} // namespace
