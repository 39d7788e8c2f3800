/// Copies any number of strided blocks between arrays in one kernel. Halos, scatter and gather are built on it.
#pragma once

#include <cstdint>
#include <keel/core/backend.hpp>
#include <string>
#include <vector>

namespace keel::detail {

/// Where a block lies in one of the kernel's arrays. A negative stride mirrors it, and a stride of 0 repeats a value.
struct BlockPlace {
  std::int64_t offset = 0;
  std::int64_t strides[3]{};
  int array = 0;
};

struct BlockCopy {
  enum class Action : std::uint8_t { copy, negate, fill };

  /// Axis 0 is the one to run fastest.
  std::int64_t extents[3]{1, 1, 1};
  BlockPlace source, target;
  double fill_value = 0;
  Action action = Action::copy;
  /// The threads that share a block form a box, with 2^bits of them along each axis.
  std::uint8_t thread_bits[3]{};

  std::int64_t size() const { return extents[0] * extents[1] * extents[2]; }
};

/// Cuts blocks into pieces that each suit 2^thread_bits threads.
std::vector<BlockCopy> cut_into_pieces(const std::vector<BlockCopy>& blocks, int thread_bits);

/// The arrays travel as a kernel argument, so a plan serves any arrays of the same layout.
inline constexpr int max_block_arrays = 66;

template <class T>
struct BlockArrays {
  T* data[max_block_arrays]{};
};

/// The backward passes run from target to source and pass over fills.
enum class BlockPass { forward, backward, backward_adding };

template <class T, BlockPass pass, int thread_bits>
struct BlockCopyKernel {
  const BlockCopy* pieces;
  BlockArrays<T> arrays;

  KOKKOS_FUNCTION void operator()(std::int64_t index) const {
    const BlockCopy piece = pieces[index >> thread_bits];
    const T fill_value = T(piece.fill_value);
    if (piece.action == BlockCopy::Action::copy) {
      for_each_pair(piece, index, [](T& source, T& target) { transfer(source, target, T(1)); });
    } else if (piece.action == BlockCopy::Action::negate) {
      for_each_pair(piece, index, [](T& source, T& target) { transfer(source, target, T(-1)); });
    } else if (pass == BlockPass::forward) {
      for_each_pair(piece, index, [fill_value](T&, T& target) { target = fill_value; });
    }
  }

  KOKKOS_FORCEINLINE_FUNCTION static void transfer(T& source, T& target, T sign) {
    if constexpr (pass == BlockPass::forward) target = sign * source;
    if constexpr (pass == BlockPass::backward) source = sign * target;
    if constexpr (pass == BlockPass::backward_adding) Kokkos::atomic_add(&source, T(sign * target));
  }

  template <class Visit>
  KOKKOS_FORCEINLINE_FUNCTION void for_each_pair(const BlockCopy& piece, std::int64_t index, Visit visit) const {
    int first[3], step[3];
    for (int axis = 0; axis < 3; ++axis) {
      const int bits = thread_bits == 0 ? 0 : piece.thread_bits[axis];
      step[axis] = 1 << bits;
      first[axis] = int(index) & (step[axis] - 1);
      index >>= bits;
    }
    const BlockPlace &from = piece.source, &to = piece.target;
    for (int k = first[2]; k < int(piece.extents[2]); k += step[2]) {
      for (int j = first[1]; j < int(piece.extents[1]); j += step[1]) {
        T* source = arrays.data[from.array] + from.offset + k * from.strides[2] + j * from.strides[1];
        T* target = arrays.data[to.array] + to.offset + k * to.strides[2] + j * to.strides[1];
        for (int i = first[0]; i < int(piece.extents[0]); i += step[0]) {
          visit(source[i * from.strides[0]], target[i * to.strides[0]]);
        }
      }
    }
  }
};

/// A list of block copies, ready to run on `Exec`.
template <class Exec>
class BlockCopies {
 public:
  BlockCopies() = default;
  BlockCopies(const Exec& exec, std::string label, const std::vector<BlockCopy>& blocks)
      : label_(std::move(label)), pieces_(copy_to_device(exec, label_, cut_into_pieces(blocks, thread_bits))) {}

  /// One launch, or none for an empty list. Does not wait.
  template <BlockPass pass, class T>
  void run(const Exec& exec, const BlockArrays<T>& arrays) const {
    if (pieces_.size() == 0) return;
    Kokkos::parallel_for(label_, index_range(exec, std::int64_t(pieces_.size()) << thread_bits),
                         BlockCopyKernel<T, pass, thread_bits>{pieces_.data(), arrays});
  }

 private:
  static constexpr int thread_bits = is_gpu<Exec> ? 7 : 0;

  std::string label_;
  Kokkos::View<BlockCopy*, typename Exec::memory_space> pieces_;
};

}  // namespace keel::detail
