// Turns the text of settings into values, and keeps a row about each setting that was read.
#pragma once

#include <cstddef>
#include <cstdint>
#include <functional>
#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <type_traits>
#include <utility>
#include <vector>

namespace weft::impl {

/// What the site's file and the environment say, as text that nothing has judged yet.
struct SettingSources {
  using Values = std::map<std::string, std::string, std::less<>>;

  std::string file_name;
  Values file;         ///< by key, such as `single_copy`
  Values environment;  ///< by variable, such as `WEFT_SINGLE_COPY`
};

/// Where this installation's etc/weft.toml is, or would be.
std::string site_file();

/// The file need not exist. `environment` is a null-terminated list of `NAME=value`.
SettingSources read_setting_sources(const std::string& file_name, const char* const* environment);

/// Reads 4096, 4k, 4K or 4KiB, and likewise M and G.
std::optional<std::size_t> parse_size(std::string_view text);

struct SettingRow {
  std::string name;
  std::string valid;  ///< the values that it takes, in words
  std::string fallback;
  std::string meaning;
  std::string value;
  std::string source;  ///< "default", "environment" or the site's file
  /// The value in its one plain spelling, if all ranks must share it. Else empty.
  std::string shared_value;
  enum class Kind : std::uint8_t { text, choice, integer, size };
  Kind kind = Kind::text;
  /// A choice's words, in the order of their enumerators.
  std::vector<std::string> choices;
};

/// Whether `settings()` has been called. From then on no setting changes.
bool are_settings_fixed();
/// The rows that `settings()` has, or would have if it were called now. Throws as that does.
std::vector<SettingRow> current_settings();
/// Has `settings()` take this value in place of the environment's, and says whether that was still
/// possible. Throws `Errc::setting` for a bad value.
bool override_setting(const std::string& name, const std::string& value);

class SettingReader {
 public:
  template <class T>
  struct Range {
    T least;
    T most;
  };

  explicit SettingReader(SettingSources sources) : sources_{std::move(sources)} {}

  /// `words` spells the enumerators in order, with `|` between. The first is the default.
  template <class Enum>
  Enum choice(std::string_view name, std::string_view words, std::string_view meaning) {
    return static_cast<Enum>(position(name, words, meaning));
  }
  std::size_t size(std::string_view name, std::string_view fallback, Range<std::string_view> range,
                   std::string_view meaning);
  int integer(std::string_view name, int fallback, Range<int> range, std::string_view meaning);
  std::string text(std::string_view name, std::string_view fallback, std::string_view meaning);
  /// Whole numbers with commas between. The default, `auto`, gives none.
  std::vector<int> list(std::string_view name, std::string_view meaning);

  /// Two TCP ports with a dash between. The default, `auto`, gives 0 for both.
  Range<int> ports(std::string_view name, std::string_view meaning);

  /// Wraps the reading of a setting that all ranks of a job must give the same value.
  template <class Value>
  Value shared(Value value) {
    SettingRow& row = rows_.back();
    row.shared_value = row.value;
    if constexpr (std::is_integral_v<Value>) row.shared_value = std::to_string(value);
    return value;
  }

  /// Whether the environment or the site's file has set the setting that was read last.
  [[nodiscard]] bool was_given() const { return rows_.back().source != "default"; }

  [[nodiscard]] const std::vector<SettingRow>& rows() const { return rows_; }
  /// A warning for each name in the sources that has no row.
  [[nodiscard]] std::vector<std::string> unknown_names() const;

 private:
  std::size_t position(std::string_view name, std::string_view words, std::string_view meaning);
  SettingRow& add_row(std::string_view name, std::string_view valid, std::string_view fallback,
                      std::string_view meaning);
  [[noreturn]] void refuse(const SettingRow& row) const;

  SettingSources sources_;
  std::vector<SettingRow> rows_;
};

}  // namespace weft::impl
