//===- TritonCache.cpp - The launch that Triton stores --------------------===//

#include "coexec/Analyze/TritonCache.h"
#include "coexec/Support/JsonFile.h"
#include "coexec/Support/TargetId.h"
#include "llvm/Support/FileSystem.h"
#include "llvm/Support/Path.h"

using namespace llvm;

namespace coexec {

std::optional<TritonLaunch> TritonLaunch::findBeside(StringRef CodePath) {
  constexpr unsigned MaxMebibytes = 1;
  constexpr int64_t MaxLdsBytes = 1 << 30;
  SmallString<256> Path(CodePath);
  sys::path::replace_extension(Path, "json");
  if (CodePath == "-" || !sys::fs::is_regular_file(Path))
    return std::nullopt;
  const std::optional<json::Value> Document =
      expectedToOptional(readJsonFile(Path, MaxMebibytes));
  if (!Document)
    return std::nullopt;
  TritonLaunch Found;
  int64_t Shared = 0;
  int Warps = 0;
  int WarpSize = 0;
  json::Path::Root Root;
  json::ObjectMapper Fields(*Document, Root);
  if (!Fields || !Fields.map("name", Found.Name) ||
      !Fields.map("arch", Found.GpuName) || !Fields.map("shared", Shared) ||
      !Fields.map("num_warps", Warps) || !Fields.map("warp_size", WarpSize))
    return std::nullopt;
  const int64_t BlockSize = int64_t{Warps} * WarpSize;
  if (Shared < 0 || Shared > MaxLdsBytes || BlockSize < 1 ||
      BlockSize > DefaultLaunchBound)
    return std::nullopt;
  Found.Path = Path.str();
  Found.DynamicLds = Shared;
  Found.BlockSize = BlockSize;
  return Found;
}

bool TritonLaunch::describes(const Kernel &K) const {
  return K.Name == Name &&
         is_contained({K.Model.Name, K.Model.EncodedAs}, processorOf(GpuName));
}

} // namespace coexec
