#include <algorithm>
#include <keel/core/error.hpp>
#include <keel/core/reduction_results.hpp>

namespace keel {

ReductionResults::ReductionResults(std::string name, std::vector<ReductionResults> members)
    : name_(std::move(name)), is_group_(true), members_(std::move(members)) {
  for (const ReductionResults& member : members_) {
    if (&(*this)[member.name_] != &member) {
      throw InputError("keel::Reduction: the name \"", member.name_, "\" is used twice in one group");
    }
  }
}

double ReductionResults::value() const {
  if (is_group_) throw InputError("keel::Reduction: \"", name_, "\" is a group, and has no value of its own");
  return value_;
}

const ReductionResults& ReductionResults::operator[](std::string_view name) const {
  const auto found = std::ranges::find(members_, name, &ReductionResults::name_);
  if (found != members_.end()) return *found;
  std::vector<std::string> names(members_.size());
  std::ranges::transform(members_, names.begin(), &ReductionResults::name_);
  throw InputError("keel::Reduction: there is no result \"", name, "\" among {", join(names, ", "), "}");
}

std::span<const double> ReductionResults::assign(std::span<const double> values) {
  if (!is_group_) {
    value_ = values.front();
    return values.subspan(1);
  }
  for (ReductionResults& member : members_) values = member.assign(values);
  return values;
}

std::ostream& operator<<(std::ostream& out, const ReductionResults& results) {
  if (!results.is_group()) return out << results.name() << ' ' << results.value();
  const bool is_named = !results.name().empty();
  if (is_named) out << results.name() << " {";
  for (const ReductionResults& member : results) out << (&member == &*results.begin() ? "" : ", ") << member;
  return out << (is_named ? "}" : "");
}

}  // namespace keel
