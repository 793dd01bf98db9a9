//===- Expression.cpp - Arithmetic in launch files ------------------------===//

#include "coexec/Tune/Expression.h"
#include "llvm/ADT/StringExtras.h"
#include <charconv>
#include <cmath>

using namespace llvm;

namespace coexec::tune {
namespace {

class Evaluator {
public:
  Evaluator(StringRef Text, const Variables &Known)
      : Rest(Text), Known(Known) {}

  Expected<double> run() {
    const double Value = sum();
    if (!Rest.trim().empty())
      complain("cannot read '" + Rest.trim() + "'");
    if (!std::isfinite(Value))
      complain("it is not a finite number");
    if (!Complaint.empty())
      return createStringError(Complaint);
    return Value;
  }

private:
  bool take(StringRef Token) {
    Rest = Rest.ltrim();
    return Rest.consume_front(Token);
  }

  double complain(const Twine &Message) {
    if (Complaint.empty())
      Complaint = Message.str();
    return 0;
  }

  double sum() {
    for (double Value = product();;) {
      if (take("+"))
        Value += product();
      else if (take("-"))
        Value -= product();
      else
        return Value;
    }
  }

  double product() {
    for (double Value = factor();;) {
      if (take("*"))
        Value *= factor();
      else if (take("/"))
        Value /= factor();
      else
        return Value;
    }
  }

  double closed(double Value) {
    return take(")") ? Value : complain("a ')' is missing");
  }

  double factor() {
    if (take("-"))
      return -factor();
    if (take("+"))
      return factor();
    if (take("("))
      return closed(sum());
    if (take("ceil("))
      return std::ceil(closed(sum()));
    if (Rest.empty())
      return complain("a number or a name is missing");
    return isAlpha(Rest.front()) ? variable() : number();
  }

  double variable() {
    const StringRef Name =
        Rest.take_while([](char C) { return isAlnum(C) || C == '_'; });
    Rest = Rest.drop_front(Name.size());
    if (const auto Found = Known.find(Name); Found != Known.end())
      return Found->second;
    return complain("'" + Name + "' is not one of " +
                    join(make_first_range(Known), ", "));
  }

  double number() {
    double Value = 0;
    const auto [End, Failure] =
        std::from_chars(Rest.begin(), Rest.end(), Value);
    if (Failure != std::errc())
      return complain("cannot read '" + Rest + "'");
    Rest = Rest.drop_front(End - Rest.begin());
    return Value;
  }

  StringRef Rest;
  const Variables &Known;
  std::string Complaint;
};

} // namespace

Expected<double> evaluate(StringRef Text, const Variables &Known) {
  constexpr size_t MaxLength = 1000; // Also bounds the recursion.
  if (Text.size() > MaxLength)
    return createStringError("it is longer than " + Twine(MaxLength) +
                             " characters");
  return Evaluator(Text, Known).run();
}

} // namespace coexec::tune
