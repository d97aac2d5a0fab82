// An MPI program that takes the steps which its arguments name, and mostly ends badly. A step such
// as `1:abort` is for one rank alone.
#include <mpi.h>
#include <unistd.h>

#include <atomic>
#include <csignal>
#include <cstdio>
#include <cstdlib>
#include <iostream>
#include <map>
#include <span>
#include <string>
#include <thread>

namespace {

int rank = -1;
std::atomic<bool> is_heap_locked = false;

[[noreturn]] void hang() {
  while (true) ::pause();
}

void abort_job(int /*signal*/ = 0) { MPI_Abort(MPI_COMM_WORLD, 7); }

/// Returns once another thread holds the stream's lock for good.
void hold(std::FILE* stream) {
  static std::atomic<bool> is_held;
  is_held = false;
  std::thread{[=] {
    ::flockfile(stream);
    is_held = true;
    hang();
  }}.detach();
  while (!is_held) std::this_thread::yield();
}

/// A stream that nobody will ever write to or read from.
std::FILE* dead_end(const char* mode) {
  int ends[2];
  return ::pipe(ends) == 0 ? ::fdopen(ends[*mode == 'w' ? 1 : 0], mode) : nullptr;
}

const std::map<std::string, void (*)()> steps{
    {"init",
     [] {
       MPI_Init(nullptr, nullptr);
       MPI_Comm_rank(MPI_COMM_WORLD, &rank);
     }},
    {"barrier", [] { MPI_Barrier(MPI_COMM_WORLD); }},
    {"printf", [] { std::printf("printf %d\n", rank); }},
    {"puts", [] { std::puts("puts"); }},
    {"cout", [] { std::cout << "cout" << '\n'; }},
    {"unfinished", [] { std::fputs("unfinished", stdout); }},
    {"file", [] { std::fputs("file\n", std::fopen("file", "w")); }},
    {"reopen", [] { static_cast<void>(std::freopen("reopened", "w", stdout) != nullptr); }},
    {"buffer", [] { std::setvbuf(stdout, nullptr, _IOFBF, 0); }},
    {"unsync", [] { std::ios::sync_with_stdio(false); }},
    {"hold-reader", [] { hold(dead_end("r")); }},
    {"hold-stdout", [] { hold(stdout); }},
    {"jam",
     [] {
       static char buffer[2 << 20];
       std::FILE* const stream = dead_end("w");
       std::setvbuf(stream, buffer, _IOFBF, sizeof buffer);
       std::fprintf(stream, "%*s", 1 << 20, "");
     }},
    {"abort", [] { abort_job(); }},
    {"abort-in-malloc",
     [] {
       std::thread{[] {
         is_heap_locked = true;
         std::signal(SIGUSR1, abort_job);
         std::raise(SIGUSR1);
       }}.join();
     }},
    {"error", [] { MPI_Send(&rank, -1, MPI_INT, 0, 0, MPI_COMM_WORLD); }},
    {"crash", [] { std::raise(SIGKILL); }},
    {"hang", hang},
};

}  // namespace

#ifdef HAS_OWN_MALLOC
extern "C" void* __libc_malloc(std::size_t size);
extern "C" [[gnu::visibility("default")]] void* malloc(std::size_t size) noexcept {
  if (is_heap_locked) hang();
  return __libc_malloc(size);
}
#endif

int main(int count, char** words) {
  for (const std::string step : std::span{words + 1, words + count}) {
    if (step.find(':') != 1) {
      steps.at(step)();
    } else if (step[0] - '0' == rank) {
      steps.at(step.substr(2))();
    }
  }
  return MPI_Finalize();
}
