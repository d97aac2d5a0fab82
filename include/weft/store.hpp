#pragma once

#include <string>

namespace weft {

/// A key-value store that all ranks of a job reach, such as a database or a shared folder. A `Job`
/// finds the other ranks through it, in place of a launcher. Weft makes one call at a time, from
/// any thread. An exception becomes an `Errc::system`.
class Store {
 public:
  virtual ~Store() = default;

  /// Keys are short, and have only letters, digits and `-_./`. Values are any bytes.
  virtual void set(const std::string& key, const std::string& value) = 0;
  /// Waits until some rank has set the key. It should throw if that takes too long.
  [[nodiscard]] virtual std::string get(const std::string& key) = 0;
};

}  // namespace weft
