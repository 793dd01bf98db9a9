//===- ExperimentTest.cpp - Verdicts under noise and drift ----------------===//

#include "coexec/Tune/Worker/Experiment.h"
#include "coexec/Tune/Run/Statistics.h"
#include <gtest/gtest.h>
#include <numeric>

using namespace coexec;
using namespace coexec::tune;

namespace {

constexpr unsigned Trials = 200;

Job jobWith(const std::string &Script, TimingMethod Timing = {}) {
  Dispatch D{"twice", {1, 1, 1}, {64, 1, 1}, 0, 0, 24, {}, {}};
  D.Arguments = {{"In", ArgumentKind::Input, Element::F32, 64, Fill::Random, 1,
                  2, "", "", 0},
                 {"Out", ArgumentKind::Output, Element::F32, 64, Fill::Constant,
                  0, 0, "", "", 8},
                 {"N", ArgumentKind::Value, Element::U32, 0, Fill::Constant, 64,
                  0, "", "", 16}};
  return {"gfx950",
          D,
          Timing,
          {"stock", "script:"},
          KernelImage("candidate", "script:" + Script)};
}

JobReply runOnDouble(const Job &J, const std::string &Conditions) {
  setenv("COEXEC_HIP_LIBRARY", COEXEC_HIP_DOUBLE, 1);
  setenv("HIP_DOUBLE", ("devices=gfx950 " + Conditions).c_str(), 1);
  return runJob(llvm::cantFail(HipRuntime::load()), 0, J, [](bool) {});
}

unsigned countVerdicts(const Job &J, const std::string &Conditions,
                       SpeedChange Wanted) {
  unsigned Count = 0;
  for (unsigned Trial = 0; Trial < Trials; ++Trial) {
    const JobReply Reply = runOnDouble(J, Conditions);
    EXPECT_EQ(Reply.Status, JobStatus::Ok) << Reply.Detail;
    Count += compareTimings(Reply).Change == Wanted;
  }
  std::printf("%s in %u of %u trials with %s\n", nameOf(Wanted).str().c_str(),
              Count, Trials, Conditions.c_str());
  return Count;
}

TEST(Experiment, IdenticalBuildsAreNotCalledDifferent) {
  for (const char *Conditions :
       {"noise=0.01", "noise=0.1", "noise=0.01 drift=0.002"})
    EXPECT_GE(countVerdicts(jobWith(""), Conditions, SpeedChange::NoDifference),
              Trials * 95 / 100);
}

TEST(Experiment, ThreePercentIsFoundUnderOnePercentOfNoise) {
  for (const char *Conditions : {"noise=0.01", "noise=0.01 drift=0.002"}) {
    EXPECT_GE(
        countVerdicts(jobWith("speed=1.03"), Conditions, SpeedChange::Faster),
        Trials * 95 / 100);
    EXPECT_GE(
        countVerdicts(jobWith("speed=0.97"), Conditions, SpeedChange::Slower),
        Trials * 95 / 100);
  }
}

TEST(Experiment, ThroughputIsForEachLaunch) {
  const JobReply Reply =
      runOnDouble(jobWith("speed=2", {TimingMode::Throughput, false, 12}),
                  "microseconds=100");
  EXPECT_NEAR(medianOf(Reply.Baseline).Median, 100, 0.01);
  EXPECT_NEAR(medianOf(Reply.Candidate).Median, 50, 0.01);
}

TEST(Experiment, NegativeIntervalsAreTakenAgain) {
  const JobReply Reply = runOnDouble(jobWith(""), "negative=0.1");
  ASSERT_EQ(Reply.Candidate.size(), TimingMethod().Rounds);
  EXPECT_GT(*llvm::min_element(Reply.Candidate), 0);
}

TEST(Statistics, IntervalsAreTheBinomialOnes) {
  std::vector<double> Ranks(50);
  std::iota(Ranks.begin(), Ranks.end(), 1);
  const Estimate Found = medianOf(Ranks);
  EXPECT_EQ(Found.Median, 25.5);
  EXPECT_EQ(Found.Low, 16);
  EXPECT_EQ(Found.High, 35);
}

TEST(Statistics, AGainNoLargerThanTheControlsIsNoDifference) {
  const std::vector<double> Slow(12, 103), Fast(12, 100), Faster(12, 99.9);
  EXPECT_EQ(compareTimings({JobStatus::Ok, "", Slow, Slow, Fast}).Change,
            SpeedChange::Faster);
  EXPECT_EQ(compareTimings({JobStatus::Ok, "", Slow, Faster, Fast}).Change,
            SpeedChange::NoDifference);
}

} // namespace
