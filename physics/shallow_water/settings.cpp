#include <charconv>
#include <cmath>
#include <keel/core/error.hpp>
#include <keel/physics/shallow_water/settings.hpp>

namespace keel::shallow_water {
namespace {

constexpr std::array<const char*, 3> method_names{"kp07", "hll", "lax-friedrichs"};
constexpr std::array<const char*, 4> edge_names{"wall", "open", "inflow", "level"};

bool has_value(Edge::Kind kind) { return kind == Edge::Kind::inflow || kind == Edge::Kind::level; }

void require_between(const char* name, double value, double least, double most) {
  if (!(value >= least && value <= most)) {
    throw InputError(name, " is ", value, "; it must be between ", least, " and ", most);
  }
}

void check_edge(const Edge& edge) {
  if (edge.kind == Edge::Kind::inflow) require_between("an inflow", edge.value, 0, 1e9);
  if (edge.kind == Edge::Kind::level) require_between("a level", edge.value, -1e9, 1e9);
}

}  // namespace

// The wide limits keep every intermediate value within the range of a float.
void Settings::check() const {
  require_between("the cell size along x", dx, 1e-12, 1e12);
  require_between("the cell size along y", dy, 1e-12, 1e12);
  require_between("gravity", gravity, 1e-6, 1e6);
  require_between("manning", manning, 0, 10);
  require_between("cfl", cfl, 1e-6, 0.25);
  require_between("theta", theta, 1, 2);
  require_between("the dry depth", dry_depth, 1e-12, 1e3);
  for (const Edge& edge : edges) check_edge(edge);
}

std::string name_of(Method method) { return method_names.at(int(method)); }

Method method_named(const std::string& name) {
  for (std::size_t k = 0; k < method_names.size(); ++k) {
    if (name == method_names[k]) return Method(k);
  }
  throw InputError('"' + name, "\" is not one of ", join(method_names, ", "));
}

std::string name_of(const Edge& edge) {
  std::string name = edge_names.at(int(edge.kind));
  if (!has_value(edge.kind)) return name;
  char digits[32];
  return name + '=' + std::string(digits, std::to_chars(digits, std::end(digits), edge.value).ptr);
}

Edge edge_named(const std::string& name) {
  for (std::size_t k = 0; k < edge_names.size(); ++k) {
    Edge edge{Edge::Kind(k)};
    if (!has_value(edge.kind) && name == edge_names[k]) return edge;
    if (!has_value(edge.kind) || !name.starts_with(concat(edge_names[k], '='))) continue;
    const char* last = name.data() + name.size();
    const auto parsed = std::from_chars(name.data() + name.find('=') + 1, last, edge.value);
    if (parsed.ec != std::errc{} || parsed.ptr != last) break;
    check_edge(edge);
    return edge;
  }
  throw InputError('"' + name, "\" is not one of wall, open, inflow=DISCHARGE, level=HEIGHT");
}

}  // namespace keel::shallow_water
