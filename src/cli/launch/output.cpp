#include "cli/launch/output.hpp"

#include <sys/ioctl.h>
#include <sys/stat.h>
#include <sys/time.h>
#include <termios.h>
#include <unistd.h>

#include <atomic>
#include <csignal>
#include <cstdlib>
#include <cstring>
#include <utility>

#include <filesystem>
#include "base/log.hpp"

namespace weft::cli {
namespace {

using impl::FileDescriptor;

bool same_file(int one, int other) {
  struct stat first{};
  struct stat second{};
  return ::fstat(one, &first) == 0 && ::fstat(other, &second) == 0 &&
         first.st_dev == second.st_dev && first.st_ino == second.st_ino;
}

/// Output bound for a terminal goes through one, so that programs print each line at once
/// instead of filling a buffer. A machine has only so many, and then a pipe will do.
Channel channel_to(int destination) {
  termios mode{};
  if (::tcgetattr(destination, &mode) != 0) return make_pipe();
  constexpr int flags = O_RDWR | O_NOCTTY | O_CLOEXEC;
  Channel terminal{FileDescriptor{::posix_openpt(flags)}};
  if (!terminal.parent || ::unlockpt(terminal.parent.get()) != 0) return make_pipe();
  terminal.child = FileDescriptor{::ioctl(terminal.parent.get(), TIOCGPTPEER, flags)};
  if (!terminal.child) return make_pipe();
  mode.c_oflag &= ~OPOST;  // the real terminal does that
  ::tcsetattr(terminal.child.get(), TCSANOW, &mode);
  if (winsize size{}; ::ioctl(destination, TIOCGWINSZ, &size) == 0) {
    ::ioctl(terminal.child.get(), TIOCSWINSZ, &size);
  }
  return terminal;
}

// The ticks of a suspension arrive as one. A tick also makes a long write return what it has done.
constexpr timeval tick{.tv_usec = 250'000};
constexpr int most_idle_ticks = 8;

constinit std::atomic<int> idle_ticks = 0;

void on_tick(int signal) {
  if (++idle_ticks > most_idle_ticks) ::_exit(128 + signal);
}

}  // namespace

OutputEnds Output::connect(int ranks, const Streams& streams) {
  using Kind = LineMerger::Kind;
  Destination& own_out = destinations_.emplace_back(Destination{STDOUT_FILENO});
  Destination& own_err = same_file(STDOUT_FILENO, STDERR_FILENO)
                             ? own_out
                             : destinations_.emplace_back(Destination{STDERR_FILENO});
  OutputEnds ends;
  for (int rank = 0; rank < ranks; ++rank) {
    const std::string label = expand_pattern(streams.label, rank);
    const Kind kind = rank == streams.reader ? Kind::prompting : Kind::plain;
    Destination& out = destination_of(streams.out_file, rank, own_out);
    Destination& err = streams.is_merged ? out : destination_of(streams.err_file, rank, own_err);
    ends.out.push_back(add_source(out, label, kind));
    // When both lead to one file, a rank gets one channel for both, which keeps their order.
    ends.err.push_back(&err != &out ? add_source(err, label, kind) : FileDescriptor{});
  }
  ends.supervisor = add_source(own_err, "", Kind::urgent);
  ends.spawned_out = add_source(own_out, "", Kind::plain);
  if (&own_err != &own_out) ends.spawned_err = add_source(own_err, "", Kind::plain);
  return ends;
}

Output::Destination& Output::destination_of(std::string_view pattern, int rank,
                                            Destination& usual) {
  if (pattern.empty()) return usual;
  const std::filesystem::path path = expand_pattern(pattern, rank);
  Destination*& destination = by_path_[path];
  if (destination != nullptr) return *destination;
  std::error_code ignored;  // opening the file then says what is wrong
  create_directories(path.parent_path(), ignored);
  FileDescriptor file{::open(path.c_str(), O_WRONLY | O_CREAT | O_TRUNC | O_CLOEXEC, 0666)};
  if (!file) impl::fail_system("cannot write the output of rank {} to {}", rank, path.native());
  destination =
      &destinations_.emplace_back(Destination{.descriptor = file.get(), .file = std::move(file)});
  return *destination;
}

FileDescriptor Output::add_source(Destination& to, std::string label, LineMerger::Kind kind) {
  Channel channel = channel_to(to.descriptor);
  ::fcntl(channel.parent.get(), F_SETFL, O_NONBLOCK);
  to.merger.add_source(std::move(label), kind);
  to.sources.push_back(std::move(channel.parent));
  return std::move(channel.child);
}

void Output::forward_while_open(int supervisor, void (*on_broken_pipe)()) {
  std::vector<pollfd> watched;
  do {
    watched.clear();
    Time deadline = never;
    for (const Destination& to : destinations_) {
      deadline = std::min(deadline, to.merger.deadline());
      for (std::size_t source = 0; source < to.sources.size(); ++source) {
        watched.push_back({to.merger.is_full(source) ? -1 : to.sources[source].get(), POLLIN});
      }
    }
    watched.push_back({supervisor, POLLIN});
    clock_.poll_until(watched, deadline);
    auto event = watched.begin();
    for (Destination& to : destinations_) {
      for (std::size_t source = 0; source < to.sources.size(); ++source, ++event) {
        if (event->revents != 0) read(to, source);
      }
      if (!write(to)) on_broken_pipe();
    }
  } while (watched.back().revents == 0);
}

void Output::finish() {
  // Stop at an empty channel, not at its end: a process outside the job may have been handed it.
  for (Destination& to : destinations_) {
    for (std::size_t source = 0; source < to.sources.size(); ++source) {
      while (read(to, source)) write(to);
      to.merger.close(source);
      write(to);
    }
  }
}

/// Says whether anything came.
bool Output::read(Destination& to, std::size_t source) {
  if (!to.sources[source]) return false;
  std::array<char, 65536> bytes;
  const ssize_t count = ::read(to.sources[source].get(), bytes.data(), bytes.size());
  if (count > 0) {
    to.merger.append(source, {bytes.data(), static_cast<std::size_t>(count)}, clock_.now());
  } else if (count == 0 || errno != EAGAIN) {
    to.sources[source] = {};
    to.merger.close(source);
  }
  return count > 0;
}

/// Says whether the reader is still there.
bool Output::write(Destination& to) {
  const auto note_progress = [] { idle_ticks = 0; };
  if (impl::write_all(to.descriptor, to.merger.take(clock_.now()), note_progress)) return true;
  if (errno == EPIPE) {
    // The ranks then meet a broken pipe themselves, as they would without a launcher.
    for (FileDescriptor& source : to.sources) source = {};
    return false;
  }
  // A full disk under the log is no reason to end a long run.
  if (!std::exchange(lost_any_, true)) {
    impl::log_line("cannot write the job's output: {}", std::strerror(errno));
  }
  return true;
}

void exit_if_reader_stalls() {
  std::signal(SIGALRM, on_tick);
  sigset_t alarm;
  ::sigemptyset(&alarm);
  ::sigaddset(&alarm, SIGALRM);
  ::sigprocmask(SIG_UNBLOCK, &alarm, nullptr);
  const itimerval ticks{.it_interval = tick, .it_value = tick};
  ::setitimer(ITIMER_REAL, &ticks, nullptr);
}

}  // namespace weft::cli
