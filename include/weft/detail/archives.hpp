// cereal's archives for a value's payload. The reader trusts no length that the payload holds.
#pragma once

#include <weft/detail/delivery.hpp>
#include <weft/error.hpp>

#include <cereal/cereal.hpp>

#include <algorithm>
#include <cstddef>
#include <cstring>
#include <deque>
#include <exception>
#include <list>
#include <span>
#include <stdexcept>
#include <string>
#include <type_traits>
#include <vector>

namespace weft::detail {

class Writer : public cereal::OutputArchive<Writer, cereal::AllowEmptyClassElision> {
 public:
  /// Appends at most `most_bytes` to `payload`.
  Writer(Payload& payload, std::size_t most_bytes)
      : OutputArchive{this}, payload_{payload}, end_{payload.size()}, left_{most_bytes} {}
  ~Writer() override { payload_.resize(end_); }

  void write(const void* data, std::size_t size) {
    if (size > left_) throw std::length_error{"its payload is longer than the limit"};
    if (size == 0) return;
    if (size > payload_.size() - end_) [[unlikely]] {
      grow(size);
    }
    std::memcpy(payload_.data() + end_, data, size);
    end_ += size;
    left_ -= size;
  }

 private:
  // The capacity doubles, and only a little of it is cleared ahead.
  [[gnu::noinline]] void grow(std::size_t size) { payload_.resize(end_ + size + 512); }

  Payload& payload_;
  std::size_t end_;
  std::size_t left_;
};

class Reader : public cereal::InputArchive<Reader, cereal::AllowEmptyClassElision> {
 public:
  explicit Reader(std::span<const std::byte> payload) : InputArchive{this}, rest_{payload} {}

  [[nodiscard]] std::size_t bytes_left() const { return rest_.size(); }
  void require(std::size_t count, std::size_t size) const {
    if (count > rest_.size() / size) throw cereal::Exception{"it ends before its value does"};
  }
  void read(void* data, std::size_t size) {
    if (size == 0) return;
    require(size, 1);
    std::memcpy(data, rest_.data(), size);
    rest_ = rest_.subspan(size);
  }

  /// cereal would make all elements before it reads the first, whatever their size.
  template <class Sequence>
  void read_elements(Sequence& sequence) {
    using Element = typename Sequence::value_type;
    cereal::size_type count = 0;
    (*this)(cereal::make_size_tag(count));
    if (count < sequence.size()) sequence.resize(count);
    if constexpr (requires { sequence.reserve(count); }) {
      constexpr std::size_t most_growth = 8;
      sequence.reserve(std::min<std::size_t>(count, most_growth * rest_.size() / sizeof(Element)));
    }
    for (Element& kept : sequence) (*this)(kept);
    for (count -= sequence.size(); count != 0; --count) (*this)(sequence.emplace_back());
  }

 private:
  std::span<const std::byte> rest_;
};

template <class T>
  requires std::is_arithmetic_v<T>
void CEREAL_SAVE_FUNCTION_NAME(Writer& writer, const T& value) {
  writer.write(&value, sizeof value);
}
template <class T>
  requires std::is_arithmetic_v<T>
void CEREAL_LOAD_FUNCTION_NAME(Reader& reader, T& value) {
  if constexpr (std::is_same_v<T, bool>) {
    unsigned char byte = 0;
    reader.read(&byte, 1);
    if (byte > 1) throw cereal::Exception{"it holds a bool that is neither true nor false"};
    value = byte != 0;
  } else {
    reader.read(&value, sizeof value);
  }
}

template <class T>
void CEREAL_SAVE_FUNCTION_NAME(Writer& writer, const cereal::BinaryData<T>& bytes) {
  writer.write(bytes.data, bytes.size);
}
template <class T>
void CEREAL_LOAD_FUNCTION_NAME(Reader& reader, cereal::BinaryData<T>& bytes) {
  reader.read(bytes.data, bytes.size);
}

template <class T>
void CEREAL_SAVE_FUNCTION_NAME(Writer& writer, const cereal::SizeTag<T>& tag) {
  writer(tag.size);
}
/// Every element takes at least a byte.
template <class T>
void CEREAL_LOAD_FUNCTION_NAME(Reader& reader, cereal::SizeTag<T>& tag) {
  reader(tag.size);
  reader.require(tag.size, 1);
}

template <class T>
void CEREAL_SAVE_FUNCTION_NAME(Writer& writer, const cereal::NameValuePair<T>& named) {
  writer(named.value);
}
template <class T>
void CEREAL_LOAD_FUNCTION_NAME(Reader& reader, cereal::NameValuePair<T>& named) {
  reader(named.value);
}

template <class T, class Allocator>
  requires(std::is_class_v<T> && std::is_default_constructible_v<T>)
void CEREAL_LOAD_FUNCTION_NAME(Reader& reader, std::vector<T, Allocator>& sequence) {
  reader.read_elements(sequence);
}
template <class T, class Allocator>
  requires std::is_default_constructible_v<T>
void CEREAL_LOAD_FUNCTION_NAME(Reader& reader, std::deque<T, Allocator>& sequence) {
  reader.read_elements(sequence);
}
template <class T, class Allocator>
  requires std::is_default_constructible_v<T>
void CEREAL_LOAD_FUNCTION_NAME(Reader& reader, std::list<T, Allocator>& sequence) {
  reader.read_elements(sequence);
}

template <class T>
void encode(const char* call, const T& value, Payload& payload, std::size_t most_bytes) try {
  Writer{payload, most_bytes}(value);
} catch (const std::length_error&) {
  refuse(call, Errc::truncated,
         "the value takes more than its limit of " + std::to_string(most_bytes) + " bytes");
}

template <class T>
void decode(const char* call, std::span<const std::byte> payload, T& value) try {
  Reader reader{payload};
  reader(value);
  if (reader.bytes_left() != 0) throw cereal::Exception{"it goes on after its value"};
} catch (const cereal::Exception& error) {
  refuse(call, Errc::type,
         "the payload of " + std::to_string(payload.size()) +
             " bytes is damaged, or is of another type: " + error.what());
}

}  // namespace weft::detail

CEREAL_REGISTER_ARCHIVE(weft::detail::Writer)
CEREAL_REGISTER_ARCHIVE(weft::detail::Reader)
CEREAL_SETUP_ARCHIVE_TRAITS(weft::detail::Reader, weft::detail::Writer)
