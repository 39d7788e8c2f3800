/// The shapes of the solver's passes over vectors. Each pass does all that one step of an algorithm needs, so that
/// it reads each vector once.
#pragma once

#include <keel/core/pack.hpp>
#include <keel/parallel/global_reduce.hpp>
#include <keel/physics/helmholtz/cell_mesh.hpp>

namespace keel::helmholtz::detail {

template <class Work>
void for_each_dof(const char* label, const Exec& exec, int count, const Work& work) {
  Kokkos::parallel_for(label, lightweight(Kokkos::RangePolicy<Exec, Kokkos::IndexType<int>>(exec, 0, count)), work);
}

/// Calls `work.template at<Pack>(i)` for whole packs of Real, and for the values that are left over.
template <class Real, class Work>
void for_each_pack(const char* label, const Exec& exec, int count, const Work& work) {
  constexpr int width = native_width<Real>;
  for_each_dof(
      label, exec, ceil_div(count, width), KOKKOS_LAMBDA(int index) {
        if (width == 1 || count - index * width >= width) {
          work.template at<Pack<Real>>(index * width);
        } else {
          for (int i = index * width; i < count; ++i) work.template at<Pack<Real, 1>>(i);
        }
      });
}

/// A thread takes several unknowns at a time, which keeps several loads or additions in flight.
template <class Term>
struct GroupedSum {
  static constexpr int group = 4;
  Term term;
  int count, groups;

  KOKKOS_FORCEINLINE_FUNCTION void operator()(int index, double& sum) const {
    const int first = is_gpu<Exec> ? index : index * group, step = is_gpu<Exec> ? groups : 1;
    double terms[group];
    KEEL_UNROLL
    for (int k = 0; k < group; ++k) terms[k] = first + k * step < count ? term(first + k * step) : 0;
    sum += (terms[0] + terms[1]) + (terms[2] + terms[3]);
  }
};

/// The sum of term(dof) over the owned unknowns of all ranks, in double. Waits.
template <class Term>
double sum_over_dofs(const char* label, const Exec& exec, const Communicator& comm, int count, const Term& term) {
  const int groups = (count + GroupedSum<Term>::group - 1) / GroupedSum<Term>::group;
  double sum = 0;
  Kokkos::parallel_reduce(label, lightweight(Kokkos::RangePolicy<Exec, Kokkos::IndexType<int>>(exec, 0, groups)),
                          GroupedSum<Term>{term, count, groups}, sum);
  return global_sum(comm, sum);
}

template <class Real>
double dot(const Exec& exec, const Communicator& comm, int count, const Vector<Real>& a, const Vector<Real>& b) {
  return sum_over_dofs("keel::helmholtz::dot", exec, comm, count, KOKKOS_LAMBDA(int i) { return double(a(i)) * b(i); });
}

}  // namespace keel::helmholtz::detail
