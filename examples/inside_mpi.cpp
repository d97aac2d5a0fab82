// An MPI program that hands one step to Weft: collecting lists whose lengths only their owners
// know.

#include <mpi.h>

#include <weft/mpi.hpp>
#include <weft/weft.hpp>

#include <cstdio>
#include <vector>

namespace {

constexpr int limit = 10'000;
constexpr int primes_below_limit = 1229;

bool is_prime(int number) {
  for (int divisor = 2; divisor * divisor <= number; ++divisor) {
    if (number % divisor == 0) return false;
  }
  return number >= 2;
}

/// In MPI this takes an MPI_Allgather of the counts, a prefix sum and an MPI_Allgatherv.
std::vector<int> collect(const std::vector<int>& mine, MPI_Comm among) {
  std::vector<int> all;
  weft::from_mpi(among).allgatherv(mine, weft::resizing(all));
  return all;
}

}  // namespace

int main(int argc, char** argv) {
  MPI_Init(&argc, &argv);
  int rank = 0;
  int size = 0;
  MPI_Comm_rank(MPI_COMM_WORLD, &rank);
  MPI_Comm_size(MPI_COMM_WORLD, &size);

  std::vector<int> mine;
  for (int number = limit * rank / size; number < limit * (rank + 1) / size; ++number) {
    if (is_prime(number)) mine.push_back(number);
  }
  const std::vector<int> primes = collect(mine, MPI_COMM_WORLD);

  int all_agree = primes.size() == primes_below_limit ? 1 : 0;
  MPI_Allreduce(MPI_IN_PLACE, &all_agree, 1, MPI_INT, MPI_LAND, MPI_COMM_WORLD);
  if (rank == 0) std::printf("%zu primes below %d\n", primes.size(), limit);
  MPI_Finalize();
  return all_agree != 0 ? 0 : 1;
}
