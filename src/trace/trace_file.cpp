#include "trace/trace_file.hpp"

#include <fcntl.h>
#include <sys/stat.h>

#include <cerrno>
#include <cstring>
#include <filesystem>

#include "base/error.hpp"
#include "base/write_all.hpp"
#include "trace/trace_text.hpp"

namespace weft::impl {
namespace {

constexpr mode_t trace_file_mode = 0666;

bool starts_as_trace(const std::string& path) {
  const FileDescriptor file{::open(path.c_str(), O_RDONLY | O_CLOEXEC)};
  std::string start(trace_mark.size(), '\0');
  return file && ::read(file.get(), start.data(), start.size()) > 0 && start == trace_mark;
}

/// Why the file cannot be written, or null.
const char* obstacle_to_writing(const std::string& path) {
  struct stat found{};
  if (::stat(path.c_str(), &found) != 0) {
    const FileDescriptor trial{
        ::open(path.c_str(), O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, trace_file_mode)};
    if (!trial) return errno == EEXIST ? "it is a link to nothing" : std::strerror(errno);
    ::unlink(path.c_str());
    return nullptr;
  }
  if (S_ISDIR(found.st_mode)) return std::strerror(EISDIR);
  if (::access(path.c_str(), W_OK) != 0) return std::strerror(errno);
  const bool has_content = S_ISREG(found.st_mode) && found.st_size != 0;
  return has_content && !starts_as_trace(path) ? "it holds something other than a trace" : nullptr;
}

}  // namespace

TraceFile::TraceFile(const std::string& path) {
  if (const char* const obstacle = obstacle_to_writing(path)) {
    fail(Errc::setting, "WEFT_TRACE is '{}', which cannot be written: {}", path, obstacle);
  }
  path_ = std::filesystem::absolute(path);
}

void TraceFile::append(std::string_view text) {
  if (!failure_.empty()) return;
  if (!file_) {
    file_ = FileDescriptor{
        ::open(path_.c_str(), O_WRONLY | O_CREAT | O_TRUNC | O_CLOEXEC, trace_file_mode)};
  }
  if (!file_ || !write_all(file_.get(), text)) failure_ = std::strerror(errno);
}

}  // namespace weft::impl
