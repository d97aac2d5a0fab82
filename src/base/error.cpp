#include "base/error.hpp"

#include <sys/resource.h>

// Clang finds no `format_to` in a libfmt that GCC has built. With this header it makes its own.
#include <fmt/format.h>

#include <cerrno>
#include <cstdlib>
#include <system_error>

#include "base/log.hpp"

namespace weft::impl {
namespace {

/// `unit` is the one that bash's `ulimit` counts in.
std::string advice_on(decltype(RLIMIT_AS) resource, char flag, rlim_t unit, const char* what) {
  rlimit limit{};
  if (::getrlimit(resource, &limit) != 0 || limit.rlim_cur == RLIM_INFINITY) return "";
  return fmt::format("; raise `ulimit -{}`, which allows {} {}", flag, limit.rlim_cur / unit, what);
}

}  // namespace

void throw_error(Errc code, const std::string& cause) { throw Error{code, cause}; }

void throw_system_error(const std::string& attempt, int reason) {
  throw Error{reason == ENOMEM ? Errc::memory : Errc::system,
              attempt + ": " + std::generic_category().message(reason) + advice_for(reason)};
}

std::string current_cause() try { throw; } catch (const std::bad_alloc&) {
  return "out of memory";
} catch (const std::exception& error) {
  return error.what();
} catch (...) {
  return "an exception of an unknown type";
}

Errc code_of(const std::exception& error, Errc otherwise) {
  if (dynamic_cast<const std::bad_alloc*>(&error) != nullptr) return Errc::memory;
  const auto* const own = dynamic_cast<const Error*>(&error);
  return own != nullptr ? own->code() : otherwise;
}

std::string advice_for(int error) {
  switch (error) {
    case EMFILE:
      return advice_on(RLIMIT_NOFILE, 'n', 1, "open files");
    case EFBIG:
      return advice_on(RLIMIT_FSIZE, 'f', 1024, "KiB in a file");
    case ENOMEM:
      return advice_on(RLIMIT_AS, 'v', 1024, "KiB of address space") +
             advice_on(RLIMIT_DATA, 'd', 1024, "KiB of data");
    case EAGAIN:  // a thread's stack that cannot be mapped gives this too
      return advice_for(ENOMEM) + advice_on(RLIMIT_NPROC, 'u', 1, "threads");
    default:
      return "";
  }
}

void fail_assertion(const char* condition, const char* file, int line) {
  log_line("{}:{}: assertion failed: {}", file, line, condition);
  std::abort();
}

}  // namespace weft::impl
