//===- RecordingTest.cpp - Stored recordings, whole and damaged -----------===//

#include "coexec/Support/System/Files.h"
#include "coexec/Tune/Input/Workload.h"
#include "coexec/Tune/Recording/RecordingWriter.h"
#include "coexec/Tune/Recording/Variables.h"
#include "llvm/Support/FileSystem.h"
#include "llvm/Support/FormatVariadic.h"
#include <filesystem>
#include <gtest/gtest.h>

using namespace coexec;
using namespace coexec::tune;
using namespace llvm;

namespace {

/// Returns the first byte of each buffer.
Expected<std::string> readAll(const Recording &R) {
  Expected<RecordingIndex> Index = R.index();
  if (!Index)
    return Index.takeError();
  std::string Firsts;
  for (const RecordedKernel &K : Index->Kernels) {
    if (Error E = R.data(K.CodeObject).takeError())
      return E;
    for (const RecordedLaunch &L : K.Launches) {
      auto Buffers = R.buffers(L.Memory);
      if (!Buffers)
        return Buffers.takeError();
      for (const RecordedBuffer &B : *Buffers) {
        Expected<std::string> Piece = R.piece(B, 0);
        if (!Piece)
          return Piece.takeError();
        Firsts += Piece->front();
      }
    }
  }
  return Firsts;
}

class StoredRecording : public testing::Test {
protected:
  void SetUp() override {
    SmallString<128> Name;
    ASSERT_FALSE(sys::fs::createUniqueDirectory("coexec", Name));
    Folder = Name.str();
    IndexPath = Folder + "/recording.json";
    std::filesystem::copy(COEXEC_TEST_DIR "/data/recording-v1", Folder,
                          std::filesystem::copy_options::recursive);
  }
  void TearDown() override { std::filesystem::remove_all(Folder); }

  std::string failure() const {
    return toString(readAll(Recording(Folder)).takeError());
  }

  std::string Folder, IndexPath;
};

TEST_F(StoredRecording, OfVersionOneOpensWhole) {
  const RecordingIndex Index = cantFail(Recording(Folder).index());
  EXPECT_EQ(Index.serialize(), cantFail(readFile(IndexPath, 1)));
  ASSERT_EQ(Index.Kernels.size(), 1U);
  EXPECT_EQ(Index.Kernels[0].Symbol, "gather");
  EXPECT_EQ(Index.Kernels[0].Launches.at(0).grid(),
            (std::vector<uint64_t>{2, 3, 1}));
  const std::string Firsts = cantFail(readAll(Recording(Folder)));
  for (const char Letter : StringRef("Aemnpr\3\5\7"))
    EXPECT_TRUE(StringRef(Firsts).contains(Letter)) << Letter;
}

TEST_F(StoredRecording, OfTwoKindsOfGpuNamesTheOneLeftOut) {
  RecordingIndex Index = cantFail(Recording(Folder).index());
  const std::string First = Index.Kernels[0].Target;
  Index.Kernels.push_back(Index.Kernels[0]);
  Index.Kernels[1].Target = "gfx1201";
  cantFail(writeFile(IndexPath, Index.serialize()));
  const Workload Taken = cantFail(Workload::read(Folder, "gfx1201", {}));
  EXPECT_EQ(Taken.Target, "gfx1201");
  EXPECT_EQ(Taken.OtherTargets, std::set{First});
}

TEST_F(StoredRecording, NamesAnyDamagedFileInOneLine) {
  std::vector<std::filesystem::path> Files;
  for (const auto &File : std::filesystem::recursive_directory_iterator(Folder))
    if (File.is_regular_file())
      Files.push_back(File);
  ASSERT_GT(Files.size(), 10U);
  for (const std::filesystem::path &File : Files) {
    const std::string Path = File, Whole = cantFail(readFile(Path, 1));
    const auto IsNamed = [&] {
      const std::string Said = failure();
      return StringRef(Said).starts_with("cannot read the recording '" +
                                         Folder) &&
             StringRef(Said).contains(File.filename().string()) &&
             !StringRef(Said).contains('\n');
    };
    std::string Flipped = Whole;
    Flipped[Whole.size() / 2] ^= 1;
    for (const std::string &Damaged :
         {Flipped, Whole.substr(0, Whole.size() / 2), std::string()}) {
      cantFail(writeFile(Path, Damaged));
      EXPECT_TRUE(IsNamed()) << Path << ": " << failure();
    }
    std::filesystem::remove(File);
    EXPECT_TRUE(IsNamed()) << Path << ": " << failure();
    cantFail(writeFile(Path, Whole));
  }
  EXPECT_EQ(failure(), "");
}

TEST_F(StoredRecording, SurvivesAnEditorThatChangesNoValue) {
  const json::Value Document =
      cantFail(json::parse(cantFail(readFile(IndexPath, 1))));
  cantFail(writeFile(IndexPath,
                     "\xef\xbb\xbf" + formatv("{0:2}\r\n", Document).str()));
  EXPECT_EQ(failure(), "");
}

TEST_F(StoredRecording, RefusesWhatHipCouldNotLaunch) {
  const RecordingIndex Whole = cantFail(Recording(Folder).index());
  using Edit = void (*)(RecordedLaunch &);
  for (const Edit Spoil : std::initializer_list<Edit>{
           [](RecordedLaunch &L) { L.Block[1] = 0; },
           [](RecordedLaunch &L) { L.Items.pop_back(); },
           [](RecordedLaunch &L) { L.Arguments.resize(8); },
           [](RecordedLaunch &L) { L.Memory = "../recording.json"; }}) {
    RecordingIndex Index = Whole;
    Spoil(Index.Kernels[0].Launches[0]);
    cantFail(writeFile(IndexPath, Index.serialize()));
    EXPECT_TRUE(
        StringRef(failure()).ends_with("a launch of 'gather' is out of range"));
  }
}

TEST(RecordedVariables, NamesakesAreToldApartByTheKernelsUnit) {
  std::vector<RecordedBuffer> All;
  for (const std::string Unit : {"a1", "b2"})
    All.push_back({.Kind = MemoryKind::Variable,
                   .Symbol = "_ZL4Taps.static." + Unit,
                   .Pieces = {Unit}});
  EXPECT_EQ(findRecordedVariable(All, "fir.intern.b2", "_ZL4Taps"), &All[1]);
  EXPECT_EQ(findRecordedVariable(All, "fir.intern.c3", "_ZL4Taps"), nullptr);
  EXPECT_EQ(findRecordedVariable(All, "fir", "_ZL4Taps"), nullptr);
  All[1].Pieces = All[0].Pieces;
  EXPECT_EQ(findRecordedVariable(All, "fir", "_ZL4Taps"), &All[0]);
}

TEST_F(StoredRecording, KeepsAFileUntilItsLastUseGoes) {
  RecordingWriter Writer(Folder, /*MaxBytes=*/10);
  cantFail(Writer.create(/*MayReplace=*/true));
  const std::string Digest = cantFail(Writer.add("weights"));
  EXPECT_EQ(cantFail(Writer.add("weights")), Digest);
  EXPECT_TRUE(errorToBool(Writer.add("others").takeError()));
  Writer.release(Digest);
  EXPECT_EQ(cantFail(Recording(Folder).data(Digest)), "weights");
  Writer.release(Digest);
  EXPECT_TRUE(errorToBool(Recording(Folder).data(Digest).takeError()));
  EXPECT_FALSE(errorToBool(Writer.add("others").takeError()));
}

} // namespace
