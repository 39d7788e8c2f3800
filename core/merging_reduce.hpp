/// One kernel that reduces to any number of mergeable values, and leaves them wherever the caller wants them.
///
/// Unlike Kokkos::parallel_reduce, it lets a thread keep its running state in registers in a cheaper form than the
/// value that is merged, gives many results from one launch, and never waits.
#pragma once

#include <algorithm>
#include <keel/core/backend.hpp>
#include <keel/core/error.hpp>
#include <keel/core/math.hpp>

namespace keel {

/// Plain data whose default is the empty result, and whose `merge` is associative and commutative. It may also
/// have a quicker `merge_in_warp()`.
template <class Value>
concept Mergeable = std::is_trivially_copyable_v<Value> && requires(Value value) { value.merge(Value{}); };

template <Mergeable Value, int N>
struct MergeableArray {
  Value values[N];

  KOKKOS_FORCEINLINE_FUNCTION Value& operator[](int k) { return values[k]; }
  KOKKOS_FORCEINLINE_FUNCTION const Value& operator[](int k) const { return values[k]; }
  KOKKOS_FORCEINLINE_FUNCTION void merge(const MergeableArray& other) {
    KEEL_UNROLL
    for (int k = 0; k < N; ++k) values[k].merge(other.values[k]);
  }
};

/// The items begin, begin + step, ... below `end`; possibly none. On the host the step is 1.
struct ItemRange {
  std::int64_t begin, end, step;
};

struct ReductionWork {
  /// For each result.
  std::int64_t items = 0;
  /// The most items in one `ItemRange`.
  int items_per_call = 1 << 15;
  /// A thread with fewer items than this is not worth starting.
  int items_per_thread = 1;
  std::int64_t results = 1;
  /// This many consecutive results lie side by side in memory, and are best read together.
  std::int64_t interleaved = 1;
  /// Whether a GPU warp takes one stretch of the items, as a host thread does, and not turns with all the others.
  /// An `ItemRange` then starts `begin % step` items after that of the warp's first thread, and all have one end.
  /// It needs a Value of at most 2,880 bytes.
  bool in_stretches = false;
};

namespace detail {

inline constexpr int gpu_merge_teams_per_multiprocessor = 2, warp_size = 32;

/// As many as leave half of them room for a Value in a team's scratch memory.
template <class Value>
inline constexpr int gpu_merge_team_size = sizeof(Value) <= 360    ? 256
                                           : sizeof(Value) <= 720  ? 128
                                           : sizeof(Value) <= 1440 ? 64
                                           : sizeof(Value) <= 2880 ? 32
                                                                   : 2;

/// The items of the first of the `rows` threads in team `slot`. GPU threads take turns; a host thread takes a stretch.
template <class Exec>
KOKKOS_FORCEINLINE_FUNCTION ItemRange share_of_items(std::int64_t items, int slot, int slots, int rows) {
  if constexpr (is_gpu<Exec>) {
    return {std::int64_t(slot) * rows, items, std::int64_t(slots) * rows};
  } else {
    const std::int64_t length = ceil_div(items, slots);
    return {slot * length, min((slot + 1) * length, items), 1};
  }
}

/// A team is a table of threads: a column for each of its results, and rows that share the items. The teams that
/// have the same results are a group. Each leaves its values in its slot, and the last to do so merges the slots.
struct MergeLayout {
  int team_size, columns, rows, slots;
  std::int64_t groups;
  /// The threads of a warp that have a place in the table.
  int lanes;
  /// If not 0, `rows_in_step` rows share a stretch of this many items.
  std::int64_t stretch;
  int rows_in_step;
};

template <class Value, class Exec, class Body, class Finish>
struct MergingKernel {
  using Team = typename Kokkos::TeamPolicy<Exec>::member_type;

  Body body;
  Finish finish;
  ReductionWork work;
  MergeLayout layout;
  Value* partials;
  int* arrivals;

  KOKKOS_FORCEINLINE_FUNCTION void operator()(const Team& team) const {
    const int group = team.league_rank() % int(layout.groups), slot = team.league_rank() / int(layout.groups);
    const int lane = team.team_rank() % warp_size;
    const int place = lane < layout.lanes ? team.team_rank() / warp_size * layout.lanes + lane : layout.team_size;
    const int row = is_gpu<Exec> ? place / layout.columns : 0;
    // A GPU thread has one column, and a host thread all of them.
    const std::int64_t first = std::int64_t(group) * layout.columns + place - row * layout.columns;
    const int turns = is_gpu<Exec> ? 1 : layout.columns;
    Value* scratch = nullptr;
    if constexpr (is_gpu<Exec>) {
      scratch = static_cast<Value*>(
                    team.team_shmem().get_shmem_aligned(layout.team_size / 2 * sizeof(Value), alignof(Value))) +
                place;
    }

    ItemRange share = share_of_items<Exec>(work.items, slot, layout.slots, layout.rows);
    std::int64_t length = share.end - share.begin;
    if (layout.stretch > 0) {
      length = layout.stretch;
      share.begin = (slot * layout.rows + row) / layout.rows_in_step * length;
      share = {share.begin, min(share.begin + length, work.items), layout.rows_in_step};
    }
    const std::int64_t span = share.step * work.items_per_call;
    // The last pass merges the slots. It shares the code of the others, which a GPU would be slow to fetch anew.
    for (std::int64_t begin = share.begin;; begin += span) {
      const bool is_first = begin == share.begin, is_last = !is_first && begin >= share.begin + length;
      if (is_last && layout.slots > 1 && !is_last_to_arrive(team, group)) return;
      for (std::int64_t result = first; result < first + turns; ++result) {
        const bool has_place = row < layout.rows && result < work.results;
        Value value;
        if (has_place && !is_last) {
          value = body(result, ItemRange{begin + row % layout.rows_in_step, min(begin + span, share.end), share.step});
        }
        Value* stored = partials + result * layout.slots + (is_last ? 0 : slot);
        const Column column{stored, is_last ? layout.slots : int(!is_first), scratch,
                            is_last ? min(layout.rows, layout.slots) : layout.rows};
        merge_column(team, column, has_place ? row : no_row, value);
        if (!has_place || row > 0) continue;
        if (is_last) {
          finish(result, value);
        } else {
          *stored = value;
        }
      }
      if (is_last) return;
    }
  }

  static constexpr int no_row = 1 << 30;

  /// What is to be merged for one result: values in memory, and those of the first `rows` threads.
  struct Column {
    const Value* stored;
    int stored_count;
    /// This thread's place in the team's scratch memory.
    Value* scratch;
    int rows;
  };

  /// Leaves the merge of the column in the `value` of row 0.
  KOKKOS_FORCEINLINE_FUNCTION void merge_column(const Team& team, const Column& column, int row, Value& value) const {
    for (int taken = 0, rows = column.rows; taken < column.stored_count || (is_gpu<Exec> && rows > 1);) {
      const Value* other = nullptr;
      if (taken < column.stored_count) {
        if (taken + row < column.stored_count) other = column.stored + taken + row;
        taken += layout.rows;
      } else if constexpr (is_gpu<Exec>) {
        if constexpr (requires { value.merge_in_warp(); }) {
          if (layout.columns == 1) return merge_by_warps(team, column.scratch - row, row, rows, value);
        }
        const int kept = (rows + 1) / 2;
        team.team_barrier();
        if (row >= kept && row < rows) column.scratch[-kept * layout.columns] = value;
        team.team_barrier();
        if (row < rows - kept) other = column.scratch;
        rows = kept;
      }
      if (other) value.merge(*other);
    }
  }

  /// Each warp merges its rows at once, and the first warp then merges theirs.
  KOKKOS_FORCEINLINE_FUNCTION static void merge_by_warps(const Team& team, Value* scratch, int row, int rows,
                                                         Value& value) {
    KEEL_NO_UNROLL
    for (;; rows = ceil_div(rows, warp_size)) {
      if (row - row % warp_size < rows) value.merge_in_warp();
      if (rows <= warp_size) return;
      team.team_barrier();
      if (row % warp_size == 0) scratch[row / warp_size] = value;
      team.team_barrier();
      value = row < ceil_div(rows, warp_size) ? scratch[row] : Value{};
    }
  }

  KOKKOS_FORCEINLINE_FUNCTION bool is_last_to_arrive(const Team& team, int group) const {
    int earlier = 0;
    team.team_barrier();
    if (team.team_rank() == 0) {
      Kokkos::memory_fence();
      earlier = Kokkos::atomic_fetch_add(&arrivals[group], 1);
      if (earlier == layout.slots - 1) arrivals[group] = 0;
      Kokkos::memory_fence();
    }
    team.team_broadcast(earlier, 0);
    return earlier == layout.slots - 1;
  }
};

}  // namespace detail

/// Owns the memory through which teams merge. Runs on one object must follow each other on one instance.
template <Mergeable Value, class Exec = Kokkos::DefaultExecutionSpace>
class MergingReduce {
 public:
  MergingReduce() = default;

  /// `label` names the kernel. `results` and `interleaved` are the largest that `run` will be given.
  MergingReduce(const Exec& exec, std::string label, std::int64_t results = 1, std::int64_t interleaved = 1)
      : label_(std::move(label)), concurrency_(exec.concurrency()) {
    if (results >= std::int64_t{1} << 31) throw InputError(label_, ": ", results, " results are more than 2^31");
    const std::int64_t teams = resident_teams() * most_waves;
    const std::int64_t columns = min(interleaved, most_columns);
    partials_ = allocate<decltype(partials_)>(exec, label_ + "::partials", results + teams * columns);
    arrivals_ = allocate_zeroed<decltype(arrivals_)>(exec, label_ + "::arrivals", teams);
  }

  /// Merges `body(result, ItemRange)` over ranges that cover the items once, then has one thread call
  /// `finish(result, value)`, also where there are no items. Neither waits nor allocates.
  template <class Body, class Finish>
  void run(const Exec& exec, const ReductionWork& work, const Body& body, const Finish& finish) const {
    if (work.results == 0) return;
    const detail::MergeLayout layout = layout_for(work);
    if (work.results * layout.slots > std::int64_t(partials_.size())) {
      throw Error(label_, ": there is no room for ", work.results, " results");
    }
    using Bounds = Kokkos::LaunchBounds<largest_team, detail::gpu_merge_teams_per_multiprocessor>;
    Kokkos::TeamPolicy<Exec, Bounds> teams(exec, int(layout.groups * layout.slots), layout.team_size);
    if constexpr (is_gpu<Exec>)
      teams.set_scratch_size(0, Kokkos::PerTeam(layout.team_size / 2 * sizeof(Value) + alignof(Value)));
    const detail::MergingKernel<Value, Exec, Body, Finish> kernel{body,   finish,           work,
                                                                  layout, partials_.data(), arrivals_.data()};
    Kokkos::parallel_for(label_, lightweight(teams), kernel);
  }

  /// The step of the ranges of work that is `in_stretches`.
  static int step_in_stretches(std::int64_t interleaved) {
    return is_gpu<Exec> ? detail::warp_size / columns_for(interleaved) : 1;
  }

 private:
  static constexpr int largest_team = is_gpu<Exec> ? detail::gpu_merge_team_size<Value> : 1;
  static constexpr std::int64_t most_columns = is_gpu<Exec> ? std::min(largest_team, 32) : 64;
  static constexpr int most_waves = 4;

  /// A multiprocessor could hold 2048 threads, but the registers limit it to a few teams.
  std::int64_t resident_teams() const {
    return is_gpu<Exec> ? ceil_div(concurrency_, 2048) * detail::gpu_merge_teams_per_multiprocessor : concurrency_;
  }

  static int columns_for(std::int64_t interleaved) {
    return interleaved <= 1 ? 1 : int(ceil_div(interleaved, ceil_div(interleaved, most_columns)));
  }

  detail::MergeLayout layout_for(const ReductionWork& work) const {
    const int columns = columns_for(work.interleaved);
    const std::int64_t groups = ceil_div(work.results, columns);
    const std::int64_t useful_rows = max<std::int64_t>(work.items / work.items_per_thread, 1);
    int team_size = largest_team;
    // Smaller teams merge in fewer rounds, and do as well where items are few or where groups fill the device many
    // times.
    const std::int64_t resident = resident_teams(), ample_threads = 2 * most_waves * resident * largest_team;
    while (team_size > 32 && team_size / 2 >= min(useful_rows * columns, ample_threads / groups)) team_size /= 2;
    const bool has_warp_stretches = is_gpu<Exec> && work.in_stretches;
    const int lanes = has_warp_stretches ? step_in_stretches(work.interleaved) * columns : detail::warp_size;
    const int rows = max(team_size * lanes / detail::warp_size / columns, 1);
    // Teams that do not fill the device evenly are made smaller, so that little of it idles at the end.
    const bool fills_evenly = 16 * (resident % groups) < resident;
    const std::int64_t teams = fills_evenly ? resident : most_waves * resident;
    const auto slots = int(max<std::int64_t>(min(ceil_div(useful_rows, rows), teams / groups), 1));
    if (!work.in_stretches) return {team_size, columns, rows, slots, groups, lanes, 0, rows};
    const int step = step_in_stretches(work.interleaved);
    const std::int64_t stretch = ceil_div(work.items, std::int64_t(slots) * rows * work.items_per_thread);
    return {team_size, columns, rows, slots, groups, lanes, stretch * work.items_per_thread * step, step};
  }

  std::string label_;
  int concurrency_ = 1;
  Kokkos::View<Value*, typename Exec::memory_space> partials_;
  Kokkos::View<int*, typename Exec::memory_space> arrivals_;
};

}  // namespace keel
