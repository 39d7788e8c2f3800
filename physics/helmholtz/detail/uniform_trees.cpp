/// Trees whose leaves all have one level. Ranks share them out in blocks, which are the cells of a coarser level.
///
/// A block's nodes form a lattice, so a kernel can work out their numbers. Every rank knows how all blocks meet, and
/// finds its neighbours without a message.
#include <keel/parallel/decomposition.hpp>
#include <keel/physics/helmholtz/detail/cell_parts.hpp>
#include <keel/physics/helmholtz/detail/trees.hpp>
#include <map>

namespace keel::helmholtz::detail {
namespace {

/// Blocks that do not divide evenly among the ranks are split until each has this many.
constexpr int blocks_for_balance = 32;

/// The coordinate along `axis` of the cell that is the `index`-th in its ancestor, `levels` above it.
KOKKOS_FORCEINLINE_FUNCTION int place_on_curve(std::int64_t index, int dim, int levels, int axis) {
  int place = 0;
  for (int bit = 0; bit < levels && axis < dim; ++bit) place |= int(index >> (bit * dim + axis) & 1) << bit;
  return place;
}

/// The unknown at node (i, j, k) of a block's lattice, for the nodes in one of the block's parts.
struct NodeRule {
  int first, steps[3];
};

/// Counts off the nodes of one rank's blocks, part by part. A part belongs to the first rank that has it.
class PartNumbers {
 public:
  PartNumbers(const CellParts& blocks, int dim, int intervals, int rank, int ranks)
      : blocks_(blocks), dim_(dim), intervals_(intervals), owners_(blocks.count(), -1), first_(blocks.count(), -1) {
    for (int other = 0; other <= rank; ++other) {
      for_parts_of(other, ranks,
                   [&](int part, int /*slot*/) { owners_[part] = owners_[part] < 0 ? other : owners_[part]; });
    }
    for (int* count : {&numbers.owned_dofs, &numbers.ghost_dofs}) {
      for_parts_of(rank, ranks, [&](int part, int slot) {
        if (first_[part] >= 0 || (owners_[part] == rank) != (count == &numbers.owned_dofs)) return;
        first_[part] = numbers.owned_dofs + numbers.ghost_dofs;
        *count += size_of(slot);
      });
    }
    for (int other = 0; other < ranks; ++other) {
      if (other != rank) list_shared(rank, other, ranks);
    }
  }

  NodeRule rule(int block, int slot) const {
    const PartFrame frame = blocks_.frame(block, slot);
    NodeRule rule{first_[blocks_.part(block, slot)], {}};
    for (int k = 0; k < frame.axis_count; ++k) {
      const int stride = k == 0 ? 1 : tensor_size(intervals_ - 1, k);
      const bool is_reversed = (frame.origin >> frame.axes[k] & 1) != 0;
      rule.first += is_reversed ? (intervals_ - 1) * stride : -stride;
      rule.steps[frame.axes[k]] = is_reversed ? -stride : stride;
    }
    return rule;
  }

  /// All but `cell_dofs`.
  NodeNumbers numbers;

 private:
  template <class Work>
  void for_parts_of(int rank, int ranks, const Work& work) const {
    const auto [first, end] = even_share(blocks_.cells(), ranks, rank);
    for (auto block = int(first); block < end; ++block) {
      for (int slot = 0; slot < blocks_.slots(); ++slot) work(blocks_.part(block, slot), slot);
    }
  }

  int size_of(int slot) const {
    int size = 1;
    for (int axis = 0; axis < dim_; ++axis, slot /= 3) size *= slot % 3 == 1 ? intervals_ - 1 : 1;
    return size;
  }

  /// Both ranks list their parts in rising order.
  void list_shared(int rank, int other, int ranks) {
    std::map<int, int> sizes;
    for_parts_of(other, ranks, [&](int part, int slot) {
      if (first_[part] >= 0 && owners_[part] == std::min(rank, other)) sizes[part] = size_of(slot);
    });
    SharedEntries shared{.rank = other};
    std::vector<int>& dofs = rank < other ? shared.owned : shared.ghosts;
    for (const auto& [part, size] : sizes) {
      for (int k = 0; k < size; ++k) dofs.push_back(first_[part] + k);
    }
    if (!dofs.empty()) numbers.neighbours.push_back(std::move(shared));
  }

  const CellParts& blocks_;
  int dim_, intervals_;
  std::vector<int> owners_, first_;
};

/// `levels` lie between a block and its cells.
CellTable<const int> apply_rules(const Exec& exec, const std::vector<NodeRule>& all_rules, int dim, int levels,
                                 int degree) {
  const int slots = tensor_size(3, dim), intervals = degree << levels;
  const auto rules = copy_to_device(exec, "keel::Forest::rules", all_rules);
  const auto dofs = allocate<CellTable<int>>(exec, "keel::Forest::cell_dofs", rules.size() / slots << dim * levels,
                                             tensor_size(degree + 1, dim));
  Kokkos::parallel_for(
      "keel::Forest::number_nodes", index_range(exec, dofs.extent(0)), KOKKOS_LAMBDA(std::int64_t cell) {
        const auto start = [&](int axis) { return degree * place_on_curve(cell, dim, levels, axis); };
        const auto digit = [&](int at) { return int(at > 0) + int(at == intervals); };
        const int x = start(0), y = start(1), z = start(2);
        const NodeRule* block = &rules((cell >> dim * levels) * slots);
        for (int node = 0, k = z; k <= (dim == 3 ? z + degree : 0); ++k) {
          for (int j = y; j <= y + degree; ++j) {
            for (int i = x; i <= x + degree; ++i) {
              const NodeRule& rule = block[digit(i) + 3 * digit(j) + 9 * digit(k)];
              dofs(cell, node++) = rule.first + i * rule.steps[0] + j * rule.steps[1] + k * rule.steps[2];
            }
          }
        }
      });
  fence(exec, "keel::Forest::number_nodes");
  return dofs;
}

class UniformTrees : public Trees {
 public:
  UniformTrees(Communicator comm, std::shared_ptr<const CoarseMesh> mesh)
      : comm_(std::move(comm)),
        mesh_(std::move(mesh)),
        dim_(mesh_->dim),
        blocks_(std::make_shared<CellParts>(dim_, mesh_->cells)) {}

  std::vector<int> boundary_faces() const { return blocks_->boundary_faces(); }

  int deepest_level() const override { return std::numeric_limits<int>::digits - 1; }
  std::int64_t cells() const override { return std::int64_t(blocks_->cells()) << dim_ * levels_in_block_; }

  std::vector<Leaf> leaves() const override {
    const auto [first, end] = own_blocks();
    std::vector<Leaf> leaves;
    leaves.reserve((end - first) << dim_ * levels_in_block_);
    for (auto cell = first << dim_ * levels_in_block_; cell < end << dim_ * levels_in_block_; ++cell) {
      const auto at = [&](int axis) { return place_on_curve(cell, dim_, level_, axis); };
      leaves.push_back({int(cell >> dim_ * level_), level_, {at(0), at(1), at(2)}});
    }
    return leaves;
  }

  std::unique_ptr<Trees> refined(const std::vector<char>& marks, bool marks_all) const override {
    if (!marks_all) return plant_adaptive_trees(comm_, *mesh_, level_, int(marks.size()))->refined(marks, false);
    auto finer = std::make_unique<UniformTrees>(*this);
    ++finer->level_;
    if (blocks_->cells() % comm_.size() == 0 || blocks_->cells() / comm_.size() >= blocks_for_balance) {
      ++finer->levels_in_block_;
    } else {
      finer->blocks_ = std::make_shared<CellParts>(blocks_->refined());
    }
    return finer;
  }

  std::unique_ptr<Trees> coarsened() const override {
    auto coarser = std::make_unique<UniformTrees>(*this);
    if (levels_in_block_ > 0) --coarser->level_, --coarser->levels_in_block_;
    return coarser;
  }

  NodeNumbers number_nodes(const Exec& exec, int degree) const override {
    PartNumbers parts(*blocks_, dim_, degree << levels_in_block_, comm_.rank(), comm_.size());
    const auto [first, end] = own_blocks();
    std::vector<NodeRule> rules;
    rules.reserve((end - first) * blocks_->slots());
    for (auto block = int(first); block < end; ++block) {
      for (int slot = 0; slot < blocks_->slots(); ++slot) rules.push_back(parts.rule(block, slot));
    }
    parts.numbers.cell_dofs = apply_rules(exec, rules, dim_, levels_in_block_, degree);
    return std::move(parts.numbers);
  }

 private:
  std::array<std::int64_t, 2> own_blocks() const { return even_share(blocks_->cells(), comm_.size(), comm_.rank()); }

  Communicator comm_;
  std::shared_ptr<const CoarseMesh> mesh_;
  int dim_, level_ = 0, levels_in_block_ = 0;
  std::shared_ptr<const CellParts> blocks_;
};

}  // namespace

std::pair<std::unique_ptr<Trees>, std::vector<int>> plant_uniform_trees(const Communicator& comm,
                                                                        std::shared_ptr<const CoarseMesh> mesh) {
  auto trees = std::make_unique<UniformTrees>(comm, std::move(mesh));
  std::vector<int> faces = trees->boundary_faces();
  return {std::move(trees), std::move(faces)};
}

}  // namespace keel::helmholtz::detail
