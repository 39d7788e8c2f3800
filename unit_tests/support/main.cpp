#include <gtest/gtest.h>

#include <Kokkos_Core.hpp>

#ifdef KEEL_TEST_WITH_MPI
#include <mpi.h>
#endif

int main(int argc, char** argv) {
  int rank = 0;
#ifdef KEEL_TEST_WITH_MPI
  MPI_Init(&argc, &argv);
  MPI_Comm_rank(MPI_COMM_WORLD, &rank);
#endif
  // The other ranks print only their failures.
  GTEST_FLAG_SET(brief, rank != 0);
  testing::InitGoogleTest(&argc, argv);
  Kokkos::initialize(argc, argv);
  const int status = RUN_ALL_TESTS();
  Kokkos::finalize();
#ifdef KEEL_TEST_WITH_MPI
  MPI_Finalize();
#endif
  return status;
}
