// MPI's portable representation of data: big-endian, IEEE, and of fixed sizes.
#pragma once

#include <cstddef>

#include <weft/types.hpp>

#include "data/datatype.hpp"

namespace weft::impl {

[[nodiscard]] Bytes external32_size(const Datatype& type, std::size_t count);

/// Writes `data`, which has the values of `count` items, to `external`. A `long` keeps its low 4
/// bytes there, and a `wchar_t` its low 2, as the standard advises.
void pack_external32(std::byte* external, const View& data, std::size_t count,
                     const Datatype& type);
void unpack_external32(const std::byte* external, const View& data, std::size_t count,
                       const Datatype& type);

}  // namespace weft::impl
