// The file that WEFT_TRACE or WEFT_PROFILE names. It is checked when the job starts and touched
// only when it ends.
#pragma once

#include <span>
#include <string>
#include <string_view>

#include "base/file_descriptor.hpp"

namespace weft::impl {

class OutputFile {
 public:
  struct Kind {
    std::string_view setting;
    /// As in "trace".
    std::string_view noun;
    /// Every such file starts with one of these.
    std::span<const std::string_view> marks;
  };

  /// Throws `Errc::setting` if the file cannot be written, or holds something of another kind.
  OutputFile(const Kind& kind, const std::string& path);

  /// The first call after making or closing it replaces what the file held. After a failure it does
  /// nothing.
  void append(std::string_view text);
  /// Says whether the file is whole, and otherwise logs why not.
  bool close();
  [[nodiscard]] const std::string& path() const { return path_; }

 private:
  std::string_view noun_;
  /// Absolute, since the program may change its directory.
  std::string path_;
  FileDescriptor file_;
  std::string failure_;
};

}  // namespace weft::impl
