#pragma once

#include <keel/core/merging_reduce.hpp>
#include <keel/parallel/communicator.hpp>

namespace keel {
namespace detail {

void all_merge_bytes(const Communicator& comm, void* values, std::size_t count, std::size_t value_bytes,
                     MPI_User_function* merge);

/// MPI promises no alignment for its buffers, so the values are copied out and back.
template <class Value>
void merge_buffers(void* from, void* into, int* count, MPI_Datatype* /*type*/) {
  for (std::size_t offset = 0; offset < *count * sizeof(Value); offset += sizeof(Value)) {
    Value total, other;
    std::memcpy(static_cast<void*>(&total), static_cast<char*>(into) + offset, sizeof(Value));
    std::memcpy(static_cast<void*>(&other), static_cast<char*>(from) + offset, sizeof(Value));
    total.merge(other);
    std::memcpy(static_cast<char*>(into) + offset, &total, sizeof(Value));
  }
}

}  // namespace detail

/// Throws an InputError on every rank, which starts with `what`, unless all ranks pass the same `count`.
void require_same_on_all_ranks(const Communicator& comm, std::int64_t count, const std::string& what);

/// Replaces each of `values`, which are in host memory, by its merge over the ranks. One collective.
template <Mergeable Value, std::size_t N>
void all_merge(const Communicator& comm, std::span<Value, N> values) {
  if (comm.size() == 1) return;
  detail::all_merge_bytes(comm, values.data(), values.size(), sizeof(Value), detail::merge_buffers<Value>);
}

template <Mergeable Value>
Value global_merge(const Communicator& comm, Value value) {
  all_merge(comm, std::span(&value, 1));
  return value;
}

}  // namespace keel
