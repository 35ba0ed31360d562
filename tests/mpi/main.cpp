// Every rank runs every test, in the same order.
#include <mpi.h>

#include <catch2/catch_session.hpp>

int main(int argc, char** argv) {
  MPI_Init(&argc, &argv);
  const int status = Catch::Session().run(argc, argv);
  MPI_Finalize();
  return status;
}
