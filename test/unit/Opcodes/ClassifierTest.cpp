//===- ClassifierTest.cpp - The classifier, over every opcode -------------===//

#include "coexec/Model/Classifier.h"
#include "Regions.h"
#include "llvm/MC/MCInstrInfo.h"
#include "llvm/MC/TargetRegistry.h"
#include "llvm/Support/TargetSelect.h"
#include <gtest/gtest.h>
#include <map>

using namespace coexec;
using namespace llvm;

namespace {

/// LLVM's private flags are a second opinion. Their bits are found from opcodes
/// that are known to have them, since they move between releases.
class EveryOpcode : public testing::Test {
protected:
  EveryOpcode() {
    LLVMInitializeAMDGPUTargetInfo();
    LLVMInitializeAMDGPUTargetMC();
    std::string Error;
    const std::unique_ptr<MCInstrInfo> Info(
        TargetRegistry::lookupTarget(Triple("amdgcn-amd-amdhsa"), Error)
            ->createMCInstrInfo());
    for (unsigned Opcode = 0; Opcode < Info->getNumOpcodes(); ++Opcode)
      Opcodes[Info->getName(Opcode)] = &Info->get(Opcode);
  }

  uint64_t flagOf(StringRef With, StringRef Without) const {
    const uint64_t Bits =
        Opcodes.at(With)->TSFlags & ~Opcodes.at(Without)->TSFlags;
    return Bits & -Bits;
  }

  std::map<StringRef, const MCInstrDesc *> Opcodes;
};

TEST_F(EveryOpcode, UnitAgreesWithLlvm) {
  const uint64_t Valu = flagOf("V_ADD_F32_e32", "S_ADD_I32");
  const uint64_t Trans = flagOf("V_EXP_F32_e32", "V_FLOOR_F32_e32");
  const uint64_t Lds = flagOf("DS_READ_B32", "S_ADD_I32");
  const uint64_t Buffer = flagOf("BUFFER_LOAD_DWORD_OFFEN", "DS_READ_B32");
  unsigned Checked = 0;
  for (const auto &[Name, Desc] : Opcodes) {
    if (!Desc->isPseudo() || OpcodeRef(Name).is(Kind::Matrix) ||
        Name.find('_') > 6 || Name.starts_with("SI_") ||
        Name.contains("_PSEUDO"))
      continue;
    const Operation Op = classify(*findGpu("gfx950"), OpcodeRef(Name)).value();
    const bool Transfers = Desc->mayLoad() || Desc->mayStore();
    SCOPED_TRACE(Name.str());
    ++Checked;
    if (Name.starts_with("V_")) {
      EXPECT_TRUE(Op.isValu());
      EXPECT_NE(Desc->TSFlags & Valu, 0U);
      if (!Name.contains("_CLAMP_") && !Name.contains("_LEGACY_") &&
          !Name.starts_with("V_S_")) {
        EXPECT_EQ(Op.Is == Kind::Trans, (Desc->TSFlags & Trans) != 0);
      }
    } else if (Name.starts_with("DS_") && Transfers) {
      EXPECT_EQ(Op.Is, Kind::Lds);
    } else if ((Desc->TSFlags & Buffer) != 0 && Transfers) {
      // Loads into LDS carry the VALU flag too.
      EXPECT_EQ(Op.Is, Kind::Memory);
    } else {
      EXPECT_FALSE(Op.usesVectorPort() && !Name.starts_with("AV_"));
    }
    EXPECT_TRUE((Desc->TSFlags & Lds) == 0 || Op.Is != Kind::Memory);
  }
  EXPECT_GT(Checked, 5000U);
}

TEST_F(EveryOpcode, EachMatrixOpcodeHasARowOnItsGpu) {
  struct Encoding {
    StringRef Gpu;
    StringRef Suffix;
    /// Parts of the opcodes that only other GPUs of this encoding have.
    std::vector<StringRef> Lacks;
  };
  const std::vector<StringRef> NewInGfx950 = {"F8F6F4",
                                              "V_MFMA_F32_16X16X32_F16",
                                              "V_MFMA_F32_16X16X32_BF16",
                                              "V_MFMA_F32_32X32X16_F16",
                                              "V_MFMA_F32_32X32X16_BF16",
                                              "V_MFMA_I32_16X16X64_I8",
                                              "V_MFMA_I32_32X32X32_I8",
                                              "V_SMFMAC_F32_16X16X64_F16",
                                              "V_SMFMAC_F32_16X16X64_BF16",
                                              "V_SMFMAC_F32_32X32X32_F16",
                                              "V_SMFMAC_F32_32X32X32_BF16",
                                              "32_16X16X128_",
                                              "32_32X32X64_"};
  const Encoding Encodings[] = {
      {"gfx90a", "_gfx90a", {}},       {"gfx942", "_gfx940", NewInGfx950},
      {"gfx950", "_gfx940", {"XF32"}}, {"gfx1100", "_gfx11", {}},
      {"gfx1201", "_gfx12", {}},       {"gfx1250", "_gfx1250", {"V_WMMA_F64"}}};
  for (const Encoding &E : Encodings) {
    SCOPED_TRACE(E.Gpu.str());
    unsigned Checked = 0;
    for (const StringRef Name : make_first_range(Opcodes)) {
      // The whole word must match, or "_gfx12" would take in "_gfx1250".
      const bool InEncoding =
          Name.ends_with(E.Suffix) || Name.contains(E.Suffix.str() + "_");
      if (!OpcodeRef(Name).is(Kind::Matrix) || !InEncoding ||
          any_of(E.Lacks, [&](StringRef Part) { return Name.contains(Part); }))
        continue;
      ++Checked;
      EXPECT_TRUE(classify(*findGpu(E.Gpu), OpcodeRef(Name))) << Name.str();
    }
    EXPECT_GT(Checked, 10U);
  }
}

TEST_F(EveryOpcode, VariantsTellMatrixOpcodesApart) {
  std::map<uint16_t, StringRef> Stems;
  for (const StringRef Name : make_first_range(Opcodes)) {
    const std::optional<Operation> Op =
        classify(*findGpu("gfx950"), OpcodeRef(Name));
    if (!Op || Op->Is != Kind::Matrix)
      continue;
    const StringRef Stem =
        Name.take_until([](char C) { return C >= 'a'; }).rtrim('_');
    EXPECT_EQ(Stems.try_emplace(Op->Variant, Stem).first->second, Stem);
  }
}

TEST(Classifier, InputFormatsDecideTheOccupancy) {
  const Gpu &G = *findGpu("gfx950");
  const auto Passes = [&](StringRef Opcode) {
    return classify(G, OpcodeRef(Opcode))->Busy;
  };
  EXPECT_EQ(Passes("V_MFMA_F32_16X16X128_F8F6F4_f4_f6_e64"), 4);
  EXPECT_EQ(Passes("V_MFMA_F32_16X16X128_F8F6F4_f4_f8_e64"), 8);
  EXPECT_EQ(Passes("V_SMFMAC_F32_32X32X32_F16_e64"), 8);
  EXPECT_EQ(Passes("V_MFMA_F64_16X16X4F64_e64"), 16);
  EXPECT_FALSE(classify(*findGpu("gfx942"), OpcodeRef(test::Mfma)));
}

TEST(Classifier, DecodesWaits) {
  const auto Decode = [](StringRef Name, StringRef Opcode, unsigned Bits) {
    Operation Op = test::instruction(*findGpu(Name), Opcode).Op;
    applyImmediate(*findGpu(Name), OpcodeRef(Opcode), Bits, Op);
    return Op.Waits;
  };
  const WaitCounts OnlyLds = Decode("gfx942", "S_WAITCNT", 0xc07f);
  EXPECT_EQ(OnlyLds.counters(), 1U << indexOf(Counter::Lds));
  EXPECT_EQ(Decode("gfx942", "S_WAITCNT", 0x4f71).allowed(Counter::Load), 17U);
  EXPECT_EQ(Decode("gfx1100", "S_WAITCNT", 0x0c57).allowed(Counter::Lds), 5U);
  const WaitCounts Both =
      Decode("gfx1250", "S_WAIT_LOADCNT_DSCNT_gfx12", 0x302);
  EXPECT_EQ(Both.allowed(Counter::Load), 3U);
  EXPECT_EQ(Both.allowed(Counter::Lds), 2U);
}

} // namespace
