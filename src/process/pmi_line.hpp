// The wire format of PMI-1, for both its ends: lines of `key=value` words, such as
// `cmd=get kvsname=job key=address`. No I/O happens here.
#pragma once

#include <cstddef>
#include <optional>
#include <string>
#include <string_view>

namespace weft::impl {

/// The key under which a launcher says which host each process runs on.
inline constexpr std::string_view pmi_mapping_key = "PMI_process_mapping";

/// One request or reply. Its words may come in any order.
class PmiLine {
 public:
  explicit PmiLine(std::string_view text) : text_{text} {}

  [[nodiscard]] const std::string& text() const { return text_; }
  [[nodiscard]] std::optional<std::string_view> find(std::string_view key) const;
  /// These throw `Errc::system` when the line has no such word.
  [[nodiscard]] std::string_view word(std::string_view key) const;
  [[nodiscard]] int number(std::string_view key) const;

 private:
  std::string text_;
};

/// Cuts a stream of bytes into lines.
class PmiLineBuffer {
 public:
  static constexpr std::size_t longest_request = 4096;
  /// Slurm's process mapping grows with the number of nodes.
  static constexpr std::size_t longest_reply = std::size_t{64} << 20;

  PmiLineBuffer() = default;
  explicit PmiLineBuffer(std::size_t longest_line) : longest_line_{longest_line} {}

  void append(std::string_view bytes) { pending_ += bytes; }
  /// The next whole line, if one has come. Throws `Errc::system` for one that is too long.
  std::optional<PmiLine> next();

 private:
  std::size_t longest_line_ = longest_request;
  std::string pending_;
};

}  // namespace weft::impl
