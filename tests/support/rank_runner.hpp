#pragma once

namespace weft::test {

/// Runs all tests as one rank of a job. Rank 0 reports as usual, and the others only failures.
/// A fatal failure ends the job, because the other ranks would wait for this one for ever.
int run_tests_as_rank(int rank);

}  // namespace weft::test
