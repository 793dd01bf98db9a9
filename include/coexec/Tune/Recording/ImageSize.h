//===- ImageSize.h - The length of what HIP is asked to load ----*- C++ -*-===//
//
// HIP takes an image without its length. The library that `record` preloads
// uses this, so nothing here may need LLVM.
//
//===----------------------------------------------------------------------===//

#ifndef COEXEC_TUNE_RECORDING_IMAGESIZE_H
#define COEXEC_TUNE_RECORDING_IMAGESIZE_H

#include <algorithm>
#include <cstdint>
#include <cstring>
#include <string_view>

namespace coexec::tune {

/// Of an ELF file or an offload bundle, compressed or not. It is 0 for anything
/// else. Only the headers are read, as HIP reads them too.
inline uint64_t imageSize(const void *Image) {
  const char *Start = static_cast<const char *>(Image);
  const auto StartsWith = [&](std::string_view Magic) {
    return std::strncmp(Start, Magic.data(), Magic.size()) == 0;
  };
  const auto Read = [&]<typename T>(uint64_t Offset, T Value) {
    std::memcpy(&Value, Start + Offset, sizeof Value);
    return Value;
  };

  // <elf.h> has macros that clash with LLVM's names.
  if (StartsWith("\177ELF")) {
    struct SectionHeader {
      uint32_t Name, Type;
      uint64_t Flags, Address, Offset, Size, Others[3];
    };
    constexpr uint32_t HasNoBits = 8;
    const uint64_t Table = Read(0x28, uint64_t());
    const uint64_t TableEnd =
        Table + Read(0x3c, uint16_t()) * sizeof(SectionHeader);
    uint64_t End = TableEnd;
    for (uint64_t At = Table; At < TableEnd; At += sizeof(SectionHeader))
      if (const SectionHeader S = Read(At, SectionHeader());
          S.Type != HasNoBits)
        End = std::max(End, S.Offset + S.Size);
    return End;
  }

  // The total size follows a version and a method. Version 1 had none.
  if (StartsWith("CCOB")) {
    const uint16_t Version = Read(4, uint16_t());
    return Version == 2   ? Read(8, uint32_t())
           : Version == 3 ? Read(8, uint64_t())
                          : 0;
  }

  constexpr std::string_view BundleMagic = "__CLANG_OFFLOAD_BUNDLE__";
  if (!StartsWith(BundleMagic))
    return 0;
  struct Entry {
    uint64_t Offset, Size, NameBytes;
  };
  uint64_t Next = BundleMagic.size() + sizeof(uint64_t), End = 0;
  for (uint64_t Left = Read(BundleMagic.size(), uint64_t()); Left; --Left) {
    const Entry E = Read(Next, Entry());
    Next += sizeof E + E.NameBytes;
    if (E.Size != 0)
      End = std::max(End, E.Offset + E.Size);
  }
  return std::max(Next, End);
}

} // namespace coexec::tune

#endif // COEXEC_TUNE_RECORDING_IMAGESIZE_H
