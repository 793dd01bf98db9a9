//===- Memory.h - Buffers, LDS and scratch ----------------------*- C++ -*-===//

#ifndef COEXEC_TEST_EXECUTE_MEMORY_H
#define COEXEC_TEST_EXECUTE_MEMORY_H

#include "llvm/ADT/ArrayRef.h"
#include "llvm/ADT/BitVector.h"
#include <cstring>
#include <memory>

namespace coexec::execute {

/// Depends on every bit of both, and on their order.
inline uint64_t mix(uint64_t A, uint64_t B) {
  uint64_t Hash = (A ^ 0x2545f4914f6cdd1d) * 0x9e3779b97f4a7c15;
  Hash = ((Hash ^ Hash >> 32) + B) * 0xd6e8feb86659fd93;
  Hash = (Hash ^ Hash >> 32) * 0xd6e8feb86659fd93;
  return Hash ^ Hash >> 32;
}

/// Makes an f32 finite, since kernels may stop at a NaN.
constexpr uint32_t FiniteBits = ~(1U << 23);

/// A range of addresses. Until it is written, each word holds a hash of its
/// address.
class Region {
public:
  /// Only the bits in \p Mask are set in its first contents.
  Region(uint64_t Base, uint64_t Size, uint32_t Mask = FiniteBits)
      : Base(Base), Size(Size), Mask(Mask), Owned(new uint8_t[Size + PageSize]),
        Bytes(Owned.get()), Filled(Size / PageSize + 1) {}

  /// Memory that another owns and has filled. Its use is not noted.
  Region(uint64_t Base, llvm::MutableArrayRef<uint8_t> Contents)
      : Base(Base), Size(Contents.size()), Bytes(Contents.data()) {}

  bool holds(uint64_t Address, unsigned Count) const {
    return Count <= Size && Address - Base <= Size - Count;
  }

  uint8_t *at(uint64_t Address, unsigned Count) {
    const uint64_t Offset = Address - Base;
    for (uint64_t Page = Offset / PageSize;
         Owned && Page * PageSize < Offset + Count; ++Page)
      if (!Filled[Page])
        fill(Page);
    return &Bytes[Offset];
  }

  uint32_t load(uint64_t Address, unsigned Count) {
    uint32_t Value = 0;
    std::memcpy(&Value, at(Address, Count), Count);
    return Value;
  }

  /// Whether this is the first read that starts in its word.
  bool noteRead(uint64_t Address) {
    if (!Owned)
      return false;
    if (Read.empty())
      Read.resize(Size / 4 + 1);
    const uint64_t Word = (Address - Base) / 4;
    const bool IsFirst = !Read[Word];
    Read.set(Word);
    return IsFirst;
  }

  /// A digest of the words that no longer hold their first contents.
  uint64_t changes() {
    uint64_t Digest = 0;
    for (const uint64_t Page : Filled.set_bits())
      for (uint64_t Word = 0; Word < PageSize; Word += 4)
        if (const uint64_t Address = Base + Page * PageSize + Word;
            load(Address, 4) != firstWord(Address))
          Digest += mix(Address, load(Address, 4));
    return Digest;
  }

  uint64_t Base, Size;
  bool IsConstant = false; ///< A store traps, and reads are not recorded.
  bool IsCompared = true;  ///< What is stored in it is a result.

private:
  static constexpr uint64_t PageSize = 256;

  uint32_t firstWord(uint64_t Address) const { return mix(Address, 0) & Mask; }

  void fill(uint64_t Page) {
    Filled.set(Page);
    for (uint64_t Word = 0; Word < PageSize; Word += 4) {
      const uint32_t Value = firstWord(Base + Page * PageSize + Word);
      std::memcpy(&Bytes[Page * PageSize + Word], &Value, 4);
    }
  }

  uint32_t Mask = 0;
  std::unique_ptr<uint8_t[]> Owned;
  uint8_t *Bytes;
  llvm::BitVector Filled, Read;
};

} // namespace coexec::execute

#endif // COEXEC_TEST_EXECUTE_MEMORY_H
