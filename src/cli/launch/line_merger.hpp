// Merges the output of many sources into one stream of whole lines. No I/O happens here.
//
// A line without its end is held back, unless it may be a prompt or has grown too long. Then it is
// shown, and is *open*: its source writes straight through, and the others wait for its end. When
// they have waited too long, a newline is put in for them.
#pragma once

#include <chrono>
#include <cstddef>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "cli/launch/descriptors.hpp"

namespace weft::cli {

class LineMerger {
 public:
  static constexpr std::chrono::milliseconds prompt_delay{50};
  static constexpr std::chrono::seconds patience{2};
  static constexpr std::size_t most_held = std::size_t{1} << 20;

  enum class Kind {
    plain,
    prompting,  ///< reads stdin, so it may be waiting for an answer to an unfinished line
    urgent,     ///< does not wait for an open line
  };

  /// Sources are numbered from 0 in the order that they are added.
  void add_source(std::string label, Kind kind);

  void append(std::size_t source, std::string_view bytes, Time now);
  void close(std::size_t source) { sources_[source].closed = true; }
  /// Whether the source has so much waiting that it should not be read for now.
  [[nodiscard]] bool is_full(std::size_t source) const {
    return sources_[source].held.size() >= most_held;
  }

  /// What can be written now.
  std::string take(Time now);
  /// When `take` will have more to give, even if nothing else arrives.
  [[nodiscard]] Time deadline() const;

 private:
  struct Source {
    std::string label;
    Kind kind;
    std::string held;
    std::size_t whole = 0;  ///< how much of `held` is whole lines
    Time show_at = never;   ///< when the rest counts as a prompt
    bool closed = false;
  };

  [[nodiscard]] static std::size_t ready_bytes(const Source& source, Time now);
  [[nodiscard]] bool must_wait(const Source& source, Time now);
  void emit(Source& source, std::size_t count, std::string& out);

  std::vector<Source> sources_;
  Source* open_ = nullptr;
  Time break_at_ = never;
};

}  // namespace weft::cli
