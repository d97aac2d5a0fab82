// The element types that `weft bench` can reduce.
#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <cstring>
#include <string_view>

#include <weft/float16.hpp>

namespace weft::cli {

struct NumberType {
  enum class Id { int32, int64, float16, bfloat16, float32, float64 };

  Id id;
  std::string_view name;
  std::size_t size;
  void (*store)(std::byte* place, int value);
};

template <class Number>
constexpr NumberType number_type(NumberType::Id id, std::string_view name) {
  return {id, name, sizeof(Number), [](std::byte* place, int value) {
            const auto number = static_cast<Number>(value);
            std::memcpy(place, &number, sizeof number);
          }};
}

inline constexpr std::array number_types{
    number_type<std::int32_t>(NumberType::Id::int32, "int32"),
    number_type<std::int64_t>(NumberType::Id::int64, "int64"),
    number_type<float16>(NumberType::Id::float16, "float16"),
    number_type<bfloat16>(NumberType::Id::bfloat16, "bfloat16"),
    number_type<float>(NumberType::Id::float32, "float"),
    number_type<double>(NumberType::Id::float64, "double")};

}  // namespace weft::cli
