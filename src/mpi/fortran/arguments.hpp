// From Fortran's arguments to C's. What converts both ways is a temporary that becomes C's pointer,
// and writes back as it ends. Where the two languages agree, the pointer is passed on.
#pragma once

#include <boost/container/small_vector.hpp>

#include <algorithm>
#include <concepts>
#include <cstring>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "mpi/fortran/sentinels.hpp"

namespace weft::mpi::fortran {

template <class T>
using Few = boost::container::small_vector<T, 16>;

/// A negative count is for MPI to refuse.
inline std::size_t room_for(MPI_Count count) { return std::max<MPI_Count>(count, 0); }

// Handles.

template <class Handle>
[[gnu::always_inline]] inline Handle handle(const int* given) {
  return abi::from_integer<Handle>(*given);
}

/// Stands where a call has written no handle.
template <class Handle>
Handle unwritten() {
  return reinterpret_cast<Handle>(~std::uintptr_t{0});
}

template <class Handle>
struct ChangedHandle {
  ~ChangedHandle() {
    if (own != unwritten<Handle>()) *given = abi::to_integer(own);
  }
  operator Handle*() { return &own; }

  int* given;
  Handle own;
};

template <class Handle>
auto handle_in_out(int* given) {
  if constexpr (std::same_as<Handle, int>) {
    return given;
  } else {
    return ChangedHandle<Handle>{given, handle<Handle>(given)};
  }
}

template <class Handle>
auto handle_out(int* given) {
  if constexpr (std::same_as<Handle, int>) {
    return given;
  } else {
    return ChangedHandle<Handle>{given, unwritten<Handle>()};
  }
}

template <class Handle, class Integer>
class HandleArray {
 public:
  HandleArray(Integer* given, MPI_Count count, bool is_read)
      : given_{given}, own_(room_for(count), boost::container::default_init) {
    for (std::size_t i = 0; i < own_.size(); ++i) {
      own_[i] = is_read ? handle<Handle>(given + i) : unwritten<Handle>();
    }
  }
  ~HandleArray() {
    if constexpr (!std::is_const_v<Integer>) {
      for (std::size_t i = 0; i < own_.size(); ++i) {
        const ChangedHandle<Handle> written_back{given_ + i, own_[i]};
      }
    }
  }
  operator Handle*() { return own_.data(); }

 private:
  Integer* given_;
  Few<Handle> own_;
};

/// `count` is asked only if the handles have to be converted.
template <class Handle, class Integer>
auto handles(Integer* given, [[maybe_unused]] auto count, [[maybe_unused]] bool is_read = true) {
  if constexpr (std::same_as<Handle, int>) {
    return given;
  } else {
    return HandleArray<Handle, Integer>{given, count(), is_read};
  }
}

template <class Handle>
auto handles_out(int* given, auto count) {
  return handles<Handle>(given, count, false);
}

/// How many datatypes an all-to-all has for a buffer.
int count_peers(const int* comm, void* buffer);
int count_send_neighbours(const int* comm);
int count_recv_neighbours(const int* comm);

// Statuses. They have the same bytes in both languages, but C's may need more alignment.

template <class Integer>
class AlignedStatuses {
 public:
  AlignedStatuses(Integer* given, int count)
      : given_{given},
        own_(is_ignored(given) ? 0 : room_for(count), boost::container::default_init) {
    if (!own_.empty()) std::memcpy(own_.data(), given, size());
  }
  ~AlignedStatuses() {
    if constexpr (!std::is_const_v<Integer>) {
      if (!own_.empty()) std::memcpy(given_, own_.data(), size());
    }
  }
  operator MPI_Status*() { return own_.empty() ? MPI_STATUS_IGNORE : own_.data(); }

 private:
  [[nodiscard]] std::size_t size() const { return own_.size() * sizeof(MPI_Status); }

  Integer* given_;
  Few<MPI_Status> own_;
};

/// The same for one, which a receive takes on its short path.
template <class Integer>
class AlignedStatus {
 public:
  [[gnu::always_inline]] explicit AlignedStatus(Integer* given)
      : given_{is_ignored(given) ? nullptr : given} {
    if (given_ != nullptr) std::memcpy(&own_, given_, sizeof own_);
  }
  [[gnu::always_inline]] ~AlignedStatus() {
    if constexpr (!std::is_const_v<Integer>) {
      if (given_ != nullptr) std::memcpy(given_, &own_, sizeof own_);
    }
  }
  operator MPI_Status*() { return given_ == nullptr ? MPI_STATUS_IGNORE : &own_; }

 private:
  Integer* given_;
  MPI_Status own_;
};

template <class Integer>
auto statuses(Integer* given, [[maybe_unused]] int count) {
  static_assert(sizeof(MPI_Status) == MPI_F_STATUS_SIZE * sizeof(int));
  if constexpr (alignof(MPI_Status) == alignof(int)) {
    return is_ignored(given) ? MPI_STATUS_IGNORE
                             : reinterpret_cast<MPI_Status*>(const_cast<int*>(given));
  } else {
    return AlignedStatuses<Integer>{given, count};
  }
}

template <class Integer>
[[gnu::always_inline]] inline auto one_status(Integer* given) {
  if constexpr (alignof(MPI_Status) == alignof(int)) {
    return statuses(given, 1);
  } else {
    return AlignedStatus<Integer>{given};
  }
}

// Integers.

/// Fortran counts requests from 1.
class Indices {
 public:
  explicit Indices(int* index) : first_{index} { *index = MPI_UNDEFINED; }
  Indices(int* first, int* count) : first_{first}, count_{count} { *count = 0; }
  ~Indices() {
    for (int& index : std::span{first_, count_ != nullptr ? room_for(*count_) : 1}) {
      if (index != MPI_UNDEFINED) ++index;
    }
  }
  operator int*() const { return first_; }

 private:
  int* first_;
  int* count_ = nullptr;
};

/// MPI-1 has default integers for addresses.
struct Narrowed {
  ~Narrowed() { *given = static_cast<int>(own); }
  operator MPI_Aint*() { return &own; }

  int* given;
  MPI_Aint own = 0;
};

inline std::vector<MPI_Aint> widened(const int* given, int count) {
  return {given, given + room_for(count)};
}

// Strings. Fortran's are padded with blanks, and their lengths follow all other arguments. Some
// callers pass those as `int` and some as `size_t`, of which this reads the lower half.

class Text {
 public:
  enum class Trim : bool { end, both_ends };

  Text(const char* given, int length, Trim trim = Trim::end);
  operator const char*() const { return own_.c_str(); }
  [[nodiscard]] bool empty() const { return own_.empty(); }

 private:
  std::string own_;
};

/// It stays as it is if the call writes nothing.
class TextOut {
 public:
  TextOut(char* given, int length);
  ~TextOut();
  operator char*() { return own_.data(); }

 private:
  std::span<char> given_;
  std::string own_;
};

struct Texts {
  [[nodiscard]] Text operator[](std::size_t index) const {
    return {first + index * length, length, Text::Trim::both_ends};
  }

  const char* first;
  int length;
};

}  // namespace weft::mpi::fortran
