#pragma once

#include <cstddef>
#include <exception>
#include <string>
#include <vector>

#include "rma/access.hpp"

namespace weft::impl::rma {

using Data = std::vector<unsigned char>;

/// Differs from seed to seed, and from any shift of itself by less than 64 KiB.
inline Data pattern(std::size_t size, std::size_t seed) {
  Data data(size);
  unsigned char* const bytes = data.data();
  for (std::size_t i = 0; i < size; ++i) bytes[i] = (i + i / 251 + 37 * seed + 1) & 0xff;
  return data;
}

inline View bytes_of(const Data& data) { return View::of(data.data(), data.size()); }

/// Hears how one operation ends.
struct Outcome final : Observer {
  Notification notice(Until until = Until::applied) { return {*this, 0, until}; }
  void note(const Started& started) {
    route = started.route;
    has_ended = started.is_complete;
  }
  void on_ended(const Ended& ended) override {
    route = ended.route;
    has_ended = true;
    try {
      if (ended.error) std::rethrow_exception(ended.error);
    } catch (const Error& thrown) {
      error = thrown.what();
    }
  }

  bool has_ended = false;
  Route route{};
  std::string error;
};

}  // namespace weft::impl::rma
