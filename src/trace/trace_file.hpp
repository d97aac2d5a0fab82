// The file that WEFT_TRACE names. It is checked when the job starts and touched only when it ends.
#pragma once

#include <string>
#include <string_view>

#include "base/file_descriptor.hpp"

namespace weft::impl {

class TraceFile {
 public:
  /// Throws `Errc::setting` if the file cannot be written, or holds something other than a trace.
  explicit TraceFile(const std::string& path);

  /// The first call replaces what the file held. After a failure it does nothing.
  void append(std::string_view text);
  /// Why the file is not whole, or empty.
  [[nodiscard]] const std::string& failure() const { return failure_; }
  [[nodiscard]] const std::string& path() const { return path_; }

 private:
  /// Absolute, since the program may change its directory.
  std::string path_;
  FileDescriptor file_;
  std::string failure_;
};

}  // namespace weft::impl
