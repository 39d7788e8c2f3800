#include <keel/core/statistics_kernel.hpp>

namespace keel::detail {

template void launch_statistics(const Kokkos::DefaultExecutionSpace&, const MergingReduce<Statistics>&, const float*,
                                const FieldLayout&, Statistics*);
template void launch_statistics(const Kokkos::DefaultExecutionSpace&, const MergingReduce<Statistics>&, const double*,
                                const FieldLayout&, Statistics*);

}  // namespace keel::detail
