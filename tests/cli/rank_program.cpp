// A rank for the launcher's tests. It joins its job, takes the steps that its arguments name and
// leaves. A step such as `1:crash` is for one rank alone.
#include <sys/resource.h>
#include <unistd.h>

#include <csignal>
#include <cstdio>
#include <cstdlib>
#include <span>
#include <string>

#include "base/error.hpp"
#include "cli/failure.hpp"
#include "process/configuration_check.hpp"
#include "process/launcher.hpp"

namespace weft::impl {
namespace {

/// Holds every byte value, and differs by owner and by `salt`.
std::string sample(int owner, std::size_t length, const std::string& salt) {
  std::string bytes(length, '\0');
  for (std::size_t i = 0; i < length; ++i) bytes[i] = static_cast<char>(i * 7 + owner);
  return length == 0 ? bytes : bytes.replace(0, salt.size(), salt);
}

void exchange(Launcher& launcher, const std::string& stem, const std::string& salt) {
  const std::initializer_list<std::size_t> lengths{0, 1, 318, 319, 320, 638, 5000};
  for (const std::size_t length : lengths) {
    launcher.publish(fmt::format("{}{}", stem, length), sample(launcher.self(), length, salt));
  }
  launcher.fence();
  for (int owner = 0; owner < launcher.size(); ++owner) {
    for (const std::size_t length : lengths) {
      const std::string name = fmt::format("{}{}", stem, length);
      if (launcher.lookup(Process{owner}, name) != sample(owner, length, salt)) {
        fail(Errc::internal, "{} of process {} came back changed", name, owner);
      }
    }
  }
}

void crash() {
  const rlimit no_core{};
  ::setrlimit(RLIMIT_CORE, &no_core);
  std::signal(SIGSEGV, SIG_DFL);  // a sanitizer would report it instead
  std::raise(SIGSEGV);
}

void take_step(Launcher& launcher, const std::string& step, const std::string& value) {
  if (step == "who") {
    fmt::print("{} of {}, host {}, program {}\n", launcher.self(), launcher.size(),
               launcher.nodes().host_of(launcher.self()), launcher.program_number());
  } else if (step == "exchange") {
    exchange(launcher, "bytes", value);
  } else if (step == "more") {
    exchange(launcher, value, "");
  } else if (step == "lookup") {
    fmt::print("{}\n", launcher.lookup(Process{0}, value));
  } else if (step == "offer") {
    publish_configuration(launcher);
  } else if (step == "configuration") {
    launcher.publish("configuration", value);
  } else if (step == "accept") {
    fmt::print("key {}\n", check_configuration(launcher));
  } else if (step == "fence") {
    launcher.fence();
  } else if (step == "abort") {
    launcher.abort(std::stoi(value));
  } else if (step == "exit") {
    ::_exit(std::stoi(value));
  } else if (step == "crash") {
    crash();
  } else if (step == "hang") {
    ::pause();
  } else if (step != "shell" || std::system(value.c_str()) != 0) {
    fail(Errc::argument, "the step {}={} failed", step, value);
  }
}

int take_steps(std::span<char*> steps) {
  const std::unique_ptr<Launcher> launcher = join_launcher();
  for (std::string step : steps) {
    if (step.find(':') == 1) {
      if (step[0] - '0' != launcher->self()) continue;
      step.erase(0, 2);
    }
    const std::size_t equals = step.find('=');
    take_step(*launcher, step.substr(0, equals), step.substr(equals + 1));
  }
  launcher->leave();
  return 0;
}

}  // namespace
}  // namespace weft::impl

// PMIx_Init of libpmix 4.2 loses a string of its own.
extern "C" [[gnu::visibility("default")]] const char* __lsan_default_suppressions() {
  return "leak:pmix_bfrops_base_value_load";
}
extern "C" [[gnu::visibility("default")]] const char* __lsan_default_options() {
  return "print_suppressions=0";
}

int main(int count, char** words) {
  return weft::cli::exit_status_of(
      [&] { return weft::impl::take_steps({words + 1, words + count}); });
}
