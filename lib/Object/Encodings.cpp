//===- Encodings.cpp - Instruction words that LLVM does not take ----------===//

#include "coexec/Object/Encodings.h"
#include "llvm/Support/Endian.h"

using namespace llvm;

namespace coexec {
namespace {

constexpr size_t WordBytes = 4;
constexpr size_t LongestInstruction = 20;

/// An opcode, by its first two words, and the fields that it does not use.
struct Filler {
  uint64_t OpcodeMask;
  uint64_t Opcode;
  uint64_t UnusedMask;
  uint64_t Usual;
};

/// Each is what aiter's gfx1250 code objects differ in from llvm-mc's output.
constexpr Filler Gfx125Fillers[] = {
    // tensor_load_to_lds and tensor_store_from_lds: dim, dmask and vaddr4.
    {0xfc3f8000, 0xd0310000, 0xff00000003c00007, 0x7c00000000400001},
    // The two loads of a scaled WMMA's scales: src2.
    {0xffff0000, 0xcc350000, 0x07fc000000000000, 0x0400000000000000},
    {0xffff0000, 0xcc3a0000, 0x07fc000000000000, 0x0400000000000000},
    // v_wmma_f32_32x16x128_f4: op_sel_hi.
    {0xffff0000, 0xcc880000, 0x1800000000004000, 0x1800000000004000}};

/// Returns whether \p Bytes start with one of the opcodes above.
bool fillIn(MutableArrayRef<uint8_t> Bytes) {
  if (Bytes.size() < sizeof(uint64_t))
    return false;
  const uint64_t Words = support::endian::read64le(Bytes.data());
  for (const Filler &F : Gfx125Fillers) {
    if ((Words & F.OpcodeMask) == F.Opcode) {
      support::endian::write64le(Bytes.data(),
                                 (Words & ~F.UnusedMask) | F.Usual);
      return true;
    }
  }
  return false;
}

size_t wordsOf(const Gpu &G, uint32_t First) {
  constexpr uint32_t Vbuffer = 0x31, Vimage = 0x34, Vsample = 0x39,
                     Vflat = 0x3b, Vopd3 = 0xcf, Reserved = 0x3f;
  const uint32_t Format = First >> 26;
  if (First >> 30 != 3 || Format == Reserved)
    return 1;
  const bool IsGfx12 = G.Name.starts_with("gfx12");
  return IsGfx12 && (is_contained({Vbuffer, Vimage, Vsample, Vflat}, Format) ||
                     First >> 24 == Vopd3)
             ? 3
             : 2;
}

} // namespace

SmallVector<uint8_t, 20> withUsualFiller(const Gpu &G,
                                         ArrayRef<uint8_t> Bytes) {
  SmallVector<uint8_t, 20> Copy(Bytes.take_front(LongestInstruction));
  // LLVM decodes a load of scales together with the WMMA that follows it.
  constexpr uint8_t Vop3p = 0xcc;
  if (G.Isa == Family::Gfx125 && fillIn(Copy) && Copy[WordBytes - 1] == Vop3p)
    fillIn(MutableArrayRef(Copy).drop_front(sizeof(uint64_t)));
  return Copy;
}

size_t sizeByFormat(const Gpu &G, ArrayRef<uint8_t> Bytes) {
  if (Bytes.size() < WordBytes)
    return Bytes.size();
  return std::min(Bytes.size(),
                  WordBytes *
                      wordsOf(G, support::endian::read32le(Bytes.data())));
}

} // namespace coexec
