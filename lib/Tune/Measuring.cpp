//===- Measuring.cpp - Times the shortlists on GPUs -----------------------===//

#include "coexec/Support/Digest.h"
#include "coexec/Support/Files.h"
#include "coexec/Tune/Campaign.h"
#include "coexec/Tune/Signature.h"
#include "coexec/Tune/Standings.h"
#include "coexec/Tune/Worker.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/FileSystem.h"
#include <atomic>

using namespace llvm;

namespace coexec::tune {
namespace {

struct Timing {
  const Size *At;
  std::string Candidate;
  std::string Problem;
  std::optional<Result> Found;
};

/// One kernel's timings, which one device takes.
struct Agenda {
  Work *Owner;
  std::string Kernel;
  std::vector<Timing> Timings;
};

Expected<StringRef> imageOf(const Toolchain &Tools, Work &W,
                            StringRef Candidate) {
  std::string &Image = W.Images[Candidate.str()];
  if (!Image.empty())
    return Image;
  Compiled Code = Tools.compile(W.How, Candidate, W.What.DynamicLds);
  if (Code.End != Outcome::Ok)
    return createFileError(W.What.Path, createStringError(Code.Detail));
  Expected<Signature> K = findSignature(Code.Image, W.What.Plan->Kernel);
  if (!K)
    return createFileError(W.What.Path, K.takeError());
  if (isOurs(Candidate) && !Code.pluginSaw(K->Symbol))
    return createStringError("the plugin did not run on '" + K->Symbol + "'");
  return Image = std::move(Code.Image);
}

Expected<Agenda> drawUpAgenda(const Campaign &C, Work &W, const Device &Where) {
  const Contest Modelled = holdContests(W.Results).front();
  Agenda A{&W, Modelled.subject().Kernel, {}};
  std::vector<const Entry *> Runners = Modelled.shortlist(C.Budget);
  Runners.insert(Runners.begin(), &Modelled.stock());
  for (const Size &At : W.What.Plan->Sizes) {
    for (const Entry *E : Runners) {
      const std::string Problem = digestOf(
          join_items('\n', "hip", E->Built->Problem, At.Label,
                     At.Launch.digest(), Where.kind(), C.How.describe()));
      Expected<std::vector<Result>> Known =
          C.recall(W.What, E->name(), Problem);
      if (!Known)
        return Known.takeError();
      A.Timings.push_back({&At, E->name().str(), Problem, std::nullopt});
      if (!Known->empty())
        A.Timings.back().Found = Known->front();
    }
  }
  return A;
}

Error compileMissing(const Campaign &C, Agenda &A) {
  for (const Timing &T : A.Timings)
    if (!T.Found)
      if (Error E =
              makeJob(C.Tools, *A.Owner, *T.At, T.Candidate, C.How).takeError())
        return E;
  return Error::success();
}

Error saveJob(const Campaign &C, const Job &J, const Timing &T) {
  if (C.JobDirectory.empty())
    return Error::success();
  if (const std::error_code Failure =
          sys::fs::create_directories(C.JobDirectory))
    return createFileError(C.JobDirectory, Failure);
  constexpr size_t LongestName = 160, EnoughDigits = 8;
  std::string Name = J.Launch.Symbol + "-" + T.Candidate;
  std::replace_if(
      Name.begin(), Name.end(), [](char C) { return !isAlnum(C); }, '-');
  return writeFile(C.JobDirectory + "/" + Name.substr(0, LongestName) + "-" +
                       T.Problem.substr(0, EnoughDigits) + ".json",
                   J.serialize());
}

class Measurer {
public:
  Measurer(const Campaign &C, size_t Total) : C(C), Total(Total) {}

  Error follow(Agenda &A, Worker &Gpu, const Device &Where) {
    bool HasBaseline = false;
    for (Timing &T : A.Timings) {
      if (!T.Found && (HasBaseline || T.Candidate == Stock)) {
        if (Error E = measure(A, T, Gpu, Where))
          return E;
      } else {
        ++Done;
      }
      if (T.Candidate == Stock)
        HasBaseline = T.Found->isOk();
      if (T.Found)
        A.Owner->Results.push_back(*T.Found);
    }
    return Error::success();
  }

private:
  Error measure(Agenda &A, Timing &T, Worker &Gpu, const Device &Where) {
    Expected<Job> J = makeJob(C.Tools, *A.Owner, *T.At, T.Candidate, C.How);
    if (!J)
      return J.takeError();
    if (Error E = saveJob(C, *J, T))
      return E;
    Result &R = T.Found.emplace(C.blank(A.Owner->What, T.Candidate, T.Problem));
    R.Kernel = A.Kernel;
    R.Code = J->Candidate.value_or(J->Baseline).Digest;
    R.Kind = Basis::Measured;
    R.Size = T.At->Label;
    R.Device = Where.kind();
    R.Method = C.How.describe();
    R.Answer = Gpu.run(*J);
    if (Error E = C.Memory.add({{R}, {}}))
      return E;
    C.Progress(R, ++Done, Total);
    return Error::success();
  }

  const Campaign &C;
  size_t Total;
  std::atomic<size_t> Done = 0;
};

} // namespace

Expected<Job> makeJob(const Toolchain &Tools, Work &W, const Size &At,
                      StringRef Candidate, const Method &How) {
  Expected<StringRef> Baseline = imageOf(Tools, W, Stock);
  if (!Baseline)
    return Baseline.takeError();
  Job J{W.What.Gpu, {}, How, {Stock, *Baseline}, std::nullopt};
  Expected<Signature> K = findSignature(*Baseline, W.What.Plan->Kernel);
  if (Error E = K ? K->bind(At.Launch).moveInto(J.Launch) : K.takeError())
    return createStringError(W.What.Plan->Place + ": " +
                             toString(std::move(E)));
  if (Candidate == Stock)
    return J;
  Expected<StringRef> Other = imageOf(Tools, W, Candidate);
  if (!Other)
    return Other.takeError();
  J.Candidate.emplace(Candidate, *Other);
  return J;
}

Error measureAll(const Campaign &C, MutableArrayRef<Work> All,
                 ArrayRef<Device> Devices) {
  std::vector<Agenda> Agendas;
  size_t Total = 0;
  for (Work &W : All) {
    if (!W.What.Plan || !W.Results.front().isOk())
      continue;
    if (Error E = drawUpAgenda(C, W, Devices.front())
                      .moveInto(Agendas.emplace_back()))
      return E;
    Total += Agendas.back().Timings.size();
  }
  // Beforehand, since a busy host disturbs the timing.
  if (Error E =
          forEachInParallel(Agendas.size(), C.Threads, [&](size_t, size_t I) {
            return compileMissing(C, Agendas[I]);
          }))
    return E;

  std::vector<Worker> Workers;
  for (const Device &D : Devices)
    Workers.emplace_back(D.Index, C.GpuTimeout);
  Measurer Phase(C, Total);
  return forEachInParallel(
      Agendas.size(), Devices.size(), [&](size_t Thread, size_t I) {
        return Phase.follow(Agendas[I], Workers[Thread], Devices[Thread]);
      });
}

} // namespace coexec::tune
