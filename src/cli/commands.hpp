// The subcommands. Each declares its flags on `options`, parses them and returns an exit status.
#pragma once

#include "cli/options.hpp"
#include "cli/program.hpp"

namespace weft::cli {

inline constexpr Usage bench_usage{
    "bench", "Measure a collective's latency, bandwidth and overlap, and check it.",
    "weft bench allreduce -n 4 --sizes 8-4M"};

int run(Options& options);
int exec(Options& options);
int info(Options& options);
int status(Options& options);
int plan(Options& options);
int simulate(Options& options);
int tune(Options& options);
int bench(Options& options);
int verify(Options& options);

/// It is in no help, and has no flags.
int spawn(const Words& words);
/// Replaces this process, which another launcher has started, by the program on Weft.
[[noreturn]] void become_rank(const Words& program);

/// `weft info --check`: tests this process's host, as one rank of its launcher's job, and prints a
/// line for each test. Returns the exit status.
int check_host();

}  // namespace weft::cli
