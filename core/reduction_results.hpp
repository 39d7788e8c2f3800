#pragma once

#include <iosfwd>
#include <span>
#include <string>
#include <string_view>
#include <vector>

namespace keel {

/// A named value, or a named group of further results: `results["energy"]["kinetic"].value()`.
class ReductionResults {
 public:
  /// A value.
  explicit ReductionResults(std::string name) : name_(std::move(name)) {}

  /// A group. Throws if two members have the same name.
  ReductionResults(std::string name, std::vector<ReductionResults> members);

  const std::string& name() const { return name_; }
  bool is_group() const { return is_group_; }

  /// Throws for a group.
  double value() const;

  /// Throws, listing the names, if there is no such member.
  const ReductionResults& operator[](std::string_view name) const;

  /// The members of a group, in the caller's order.
  auto begin() const { return members_.begin(); }
  auto end() const { return members_.end(); }

  /// Takes the values in order, depth first, and returns those that are left.
  std::span<const double> assign(std::span<const double> values);

 private:
  std::string name_;
  bool is_group_ = false;
  double value_ = 0;
  std::vector<ReductionResults> members_;
};

/// On one line, as in "energy {kinetic 1.5, potential 2}, speed 3".
std::ostream& operator<<(std::ostream& out, const ReductionResults& results);

}  // namespace keel
