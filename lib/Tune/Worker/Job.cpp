//===- Job.cpp - What the tuner and its worker exchange -------------------===//

#include "coexec/Tune/Worker/Job.h"
#include "coexec/Support/Digest.h"
#include "coexec/Support/JsonFile.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/Base64.h"

using namespace llvm;

namespace coexec::tune {
namespace {

constexpr FileFormat JobFormat = {"coexec-job", 1};

/// A saved job may have been edited, and the worker indexes memory with it.
Error checkBounds(const Job &J) {
  constexpr uint64_t MaxArgumentBytes = 1 << 20;
  const Dispatch &D = J.Launch;
  if (D.Grid.size() != 3 || D.Block.size() != 3)
    return createStringError("its grid and block need three extents each");
  for (const auto &[Groups, Items] : zip_equal(D.Grid, D.Block))
    if (Groups == 0 || Items == 0 || Groups > UINT32_MAX / Items)
      return createStringError("its grid or block is out of range");
  if (J.Timing.Rounds < MinRounds || J.Timing.Rounds > MaxRounds)
    return createStringError("its number of rounds is out of range");
  if (D.ArgumentBytes > MaxArgumentBytes)
    return createStringError("its argument segment is too large");
  uint64_t Total = 0;
  for (const Argument &A : D.Arguments) {
    Total += std::min(A.Count, MaxBufferBytes + 1) * sizeOf(A.Type);
    if (A.Offset > MaxArgumentBytes ||
        A.Offset + A.passedBytes() > D.ArgumentBytes ||
        Total > MaxBufferBytes || !canHold(A.Type, A.Low) ||
        !canHold(A.Type, A.High))
      return createStringError("its argument '" + A.Name + "' is out of range");
  }
  return Error::success();
}

/// JSON holds only UTF-8, so a path with other bytes is written as this prefix
/// and hexadecimal digits. A job's paths are absolute, so none looks like that.
constexpr StringRef HexadecimalPath = "hex:";

} // namespace

std::string TimingMethod::describe() const {
  return (nameOf(Mode) + (Cold ? ", cold, " : ", warm, ") + Twine(Rounds) +
          " rounds")
      .str();
}

KernelImage::KernelImage(StringRef Name, StringRef CodeObject)
    : Name(Name), Base64(encodeBase64(CodeObject)),
      Digest(digestOf(CodeObject)) {}

Expected<std::string> KernelImage::codeObject() const {
  std::vector<char> Bytes;
  consumeError(decodeBase64(Base64, Bytes)); // The digest catches it.
  std::string Image(Bytes.begin(), Bytes.end());
  if (digestOf(Image) != Digest)
    return createStringError("the code of '" + Name + "' is damaged");
  return Image;
}

std::string Job::serialize() const {
  Job Encoded = *this;
  Encoded.Launch.forEachPath([](std::string &Path) {
    if (!json::isUTF8(Path))
      Path = HexadecimalPath.str() + toHex(Path);
  });
  return toJsonText(JobFormat.stamp(Encoded));
}

Expected<Job> Job::parse(StringRef Text) {
  Expected<json::Value> Document = parseJson(Text);
  if (Error E = Document ? JobFormat.unstamp(*Document) : Document.takeError())
    return E;
  Expected<Job> Parsed = decodeJson<Job>(*Document, JobFormat.Name);
  if (Error E = Parsed ? checkBounds(*Parsed) : Parsed.takeError())
    return E;
  Parsed->Launch.forEachPath([](std::string &Path) {
    if (StringRef Digits = Path;
        Digits.consume_front(HexadecimalPath) && all_of(Digits, isHexDigit))
      Path = fromHex(Digits);
  });
  return Parsed;
}

std::string Device::kind() const {
  return Name + " (" + Target + ", " + std::to_string(ComputeUnits) + " CUs)";
}

} // namespace coexec::tune
