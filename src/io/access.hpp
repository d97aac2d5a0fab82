// One rank's part in a read or a write, as both APIs describe it.
#pragma once

#include <functional>
#include <optional>

#include "io/file_view.hpp"

namespace weft::impl::io {

/// For data that has another representation in the file. It is converted in whole *units*.
struct Conversion {
  std::size_t native_unit = 1;
  std::size_t file_unit = 1;
  /// Between `units` of the access's memory from number `first` on, and their packed form.
  std::function<void(std::size_t first, std::size_t units, std::byte* in_file)> convert;
};

enum class Scope : std::uint8_t {
  independent,
  collective,
  ordered,  ///< collective, from the shared pointer on and in the order of the ranks
};

struct Access {
  [[nodiscard]] std::size_t bytes_in_file() const {
    return conversion ? memory.size / conversion->native_unit * conversion->file_unit
                      : std::size_t{memory.size};
  }

  Direction direction{};
  Scope scope{};
  FileView view;
  /// In the view's bytes.
  Offset position = 0;
  View memory;
  std::optional<Conversion> conversion;
};

}  // namespace weft::impl::io
