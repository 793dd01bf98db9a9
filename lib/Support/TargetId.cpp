//===- TargetId.cpp - A GPU with its settings -----------------------------===//

#include "coexec/Support/TargetId.h"
#include "llvm/ADT/StringExtras.h"

using namespace llvm;

namespace coexec {
namespace {

constexpr std::pair<StringLiteral, std::optional<bool> TargetId::*> Settings[] =
    {{"sramecc", &TargetId::Sramecc}, {"xnack", &TargetId::Xnack}};

/// Returns whether \p Name and \p Sign spell a setting.
bool apply(StringRef Name, StringRef Sign, TargetId &Id) {
  for (const auto &[Known, Member] : Settings) {
    if (Name == Known && (Sign == "+" || Sign == "-")) {
      Id.*Member = Sign == "+";
      return true;
    }
  }
  return false;
}

} // namespace

Expected<TargetId> TargetId::parse(StringRef Text) {
  const std::string Lower = Text.trim().lower();
  const auto [Processor, Rest] = StringRef(Lower).split(':');
  TargetId Id{Processor.str()};
  bool IsValid = Processor.starts_with("gfx") && all_of(Processor, [](char C) {
                   return isAlnum(C) || C == '-';
                 });
  for (const StringRef Setting : split(Rest, ':'))
    IsValid &=
        Setting.empty() || apply(Setting.drop_back(), Setting.take_back(), Id);
  if (!IsValid)
    return createStringError("'" + Text +
                             "' names no GPU, as gfx950 and gfx942:xnack- do");
  return Id;
}

TargetId TargetId::withFeatures(StringRef Processor, StringRef Features) {
  TargetId Id{Processor.str()};
  for (const StringRef Feature : split(Features, ','))
    apply(Feature.substr(1), Feature.take_front(), Id);
  return Id;
}

std::string TargetId::str() const {
  std::string Text = Processor;
  for (const auto &[Name, Member] : Settings)
    if (const std::optional<bool> On = this->*Member)
      Text += (":" + Name + (*On ? "+" : "-")).str();
  return Text;
}

std::string TargetId::features() const {
  SmallVector<std::string, 2> Features;
  for (const auto &[Name, Member] : Settings)
    if (const std::optional<bool> On = this->*Member)
      Features.push_back(((*On ? "+" : "-") + Name).str());
  return join(Features, ",");
}

bool TargetId::agreesWith(const TargetId &Other) const {
  return all_of(make_second_range(Settings), [&](auto Member) {
    return !(this->*Member) || !(Other.*Member) ||
           this->*Member == Other.*Member;
  });
}

} // namespace coexec
