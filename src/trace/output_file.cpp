#include "trace/output_file.hpp"

#include <fcntl.h>
#include <sys/stat.h>

#include <algorithm>
#include <array>
#include <cerrno>
#include <cstring>
#include <filesystem>

#include "base/error.hpp"
#include "base/log.hpp"

namespace weft::impl {
namespace {

constexpr mode_t output_file_mode = 0666;

bool starts_with_mark(const std::string& path, std::span<const std::string_view> marks) {
  const FileDescriptor file{::open(path.c_str(), O_RDONLY | O_CLOEXEC)};
  std::array<char, 256> start{};
  return file && ::read(file.get(), start.data(), start.size()) > 0 &&
         std::ranges::any_of(marks, [&](std::string_view mark) {
           return std::string_view{start.data(), start.size()}.starts_with(mark);
         });
}

/// Why the file cannot be written, or nothing.
std::string why_unwritable(const OutputFile::Kind& kind, const std::string& path) {
  struct stat found{};
  if (::stat(path.c_str(), &found) != 0) {
    const FileDescriptor trial{
        ::open(path.c_str(), O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, output_file_mode)};
    if (!trial) return errno == EEXIST ? "it is a link to nothing" : std::strerror(errno);
    ::unlink(path.c_str());
    return "";
  }
  if (S_ISDIR(found.st_mode)) return std::strerror(EISDIR);
  if (::access(path.c_str(), W_OK) != 0) return std::strerror(errno);
  const bool has_content = S_ISREG(found.st_mode) && found.st_size != 0;
  if (!has_content || starts_with_mark(path, kind.marks)) return "";
  return fmt::format("it holds something other than a {}", kind.noun);
}

}  // namespace

OutputFile::OutputFile(const Kind& kind, const std::string& path) : noun_{kind.noun} {
  if (const std::string reason = why_unwritable(kind, path); !reason.empty()) {
    fail(Errc::setting, "{} is '{}', which cannot be written: {}", kind.setting, path, reason);
  }
  path_ = std::filesystem::absolute(path);
}

void OutputFile::append(std::string_view text) {
  if (!failure_.empty()) return;
  if (!file_) {
    file_ = FileDescriptor{
        ::open(path_.c_str(), O_WRONLY | O_CREAT | O_TRUNC | O_CLOEXEC, output_file_mode)};
  }
  if (!file_ || !write_all(file_.get(), text)) failure_ = std::strerror(errno);
}

bool OutputFile::close() {
  file_ = {};
  const std::string failure = std::exchange(failure_, {});
  if (!failure.empty()) log_line("cannot write the {} to '{}': {}", noun_, path_, failure);
  return failure.empty();
}

}  // namespace weft::impl
