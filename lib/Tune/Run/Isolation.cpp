//===- Isolation.cpp - Finds the kernels that a fault is due to -----------===//

#include "coexec/Tune/Run/Isolation.h"
#include "llvm/ADT/StringExtras.h"

using namespace llvm;

namespace coexec::tune {
namespace {

/// Our errors have 'name', and LLVM's dump of its stack '@name'.
bool blames(StringRef Fault, const std::string &Symbol) {
  return any_of(split(Fault, '\n'), [&](StringRef Line) {
    return !Line.contains("warning: ") && (Line.contains("'" + Symbol + "'") ||
                                           Line.contains("'@" + Symbol + "'"));
  });
}

} // namespace

std::vector<Result>
isolateFaults(const ChosenKernels &Wanted, ArrayRef<std::string> Symbols,
              function_ref<GroupResults(const ChosenKernels &)> Try) {
  std::optional<bool> FailsWithNone;
  const auto IsShared = [&](StringRef Fault) {
    if (any_of(Symbols, [&](auto &Symbol) { return blames(Fault, Symbol); }))
      return true; // It lies with a kernel that is not being tried.
    if (!FailsWithNone)
      FailsWithNone = !Try({}).Fault.empty();
    return *FailsWithNone;
  };
  std::vector<Result> All;
  std::vector<ChosenKernels> Pending = {Wanted};
  while (!Pending.empty()) {
    ChosenKernels Group = std::move(Pending.back());
    Pending.pop_back();
    GroupResults Tried = Try(Group);
    const std::string &Fault = Tried.Fault;
    if (!Fault.empty() && Group.size() > 1) {
      if (std::erase_if(Group, [&](const auto &Kernel) {
            return blames(Fault, Kernel.first);
          }) != 0) {
        erase_if(Tried.Results,
                 [&](const Result &R) { return Group.contains(R.Kernel); });
        if (!Group.empty())
          Pending.push_back(std::move(Group));
      } else if (!IsShared(Fault)) {
        const auto Middle = std::next(Group.begin(), std::ssize(Group) / 2);
        Pending.emplace_back(Group.begin(), Middle);
        Pending.emplace_back(Middle, Group.end());
        continue;
      }
    }
    append_range(All, Tried.Results);
  }
  sort(All,
       [](const Result &A, const Result &B) { return A.Kernel < B.Kernel; });
  return All;
}

} // namespace coexec::tune
