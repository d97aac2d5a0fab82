// In mpi_f08 a buffer may be an array section, whose elements count as if they followed each other.
// A section that has a count and a datatype to itself is described by another datatype. Any other
// is copied, before the call or each start, and back after each completion.
#pragma once

#pragma GCC diagnostic push
#pragma GCC diagnostic ignored "-Wpedantic"  // a descriptor ends in a flexible array
#include WEFT_FORTRAN_DESCRIPTORS
#pragma GCC diagnostic pop

#include <memory>
#include <span>

#include "mpi/fortran/arguments.hpp"
#include "mpi/language_hooks.hpp"

namespace weft::mpi::fortran {

enum class Use : bool { read, written };

[[gnu::always_inline]] inline bool is_contiguous(const CFI_cdesc_t& array) {
  auto step = static_cast<CFI_index_t>(array.elem_len);
  for (const CFI_dim_t& dimension : std::span(&array.dim[0], array.rank)) {
    if (dimension.extent == 0) return true;
    if (dimension.sm != step && dimension.extent != 1) return false;
    step *= dimension.extent;
  }
  return true;
}

/// The buffers of one call.
class Sections {
 public:
  /// Copies cannot serve a call that goes on with no request to say for how long.
  Sections(const char* call, bool can_copy) : call_{call}, can_copy_{can_copy} {}

  /// These give the address to pass on. The first may point `count` and `datatype` elsewhere.
  template <class Count>
  [[gnu::always_inline]] void* describe(const CFI_cdesc_t& array, Use use, const Count*& count,
                                        const int*& datatype) {
    static constexpr Count one = 1;
    if (is_contiguous(array) || *count <= 0) return array.base_addr;
    const int* const layout = make_layout(array, *count, handle<MPI_Datatype>(datatype));
    if (layout == nullptr) return copy(array, use);
    count = &one;
    datatype = layout;
    return array.base_addr;
  }
  void* stage(const CFI_cdesc_t& array, Use use) {
    return is_contiguous(array) ? array.base_addr : copy(array, use);
  }

  /// Makes the call, unless a section cannot be served, and gives its error code.
  template <class Work>
  [[gnu::always_inline]] int run(Work work, int* request = nullptr) {
    if (state_) [[unlikely]] {
      if (const int code = refuse_any(); code != MPI_SUCCESS) return code;
    }
    const int code = work();
    return state_ ? finish(code, request) : code;
  }

 private:
  struct State;
  struct Delete {
    void operator()(State* state) const;
  };

  State& state();
  /// Null where the datatype's items do not lie within the section's elements.
  const int* make_layout(const CFI_cdesc_t& array, MPI_Count count, MPI_Datatype datatype);
  void* copy(const CFI_cdesc_t& array, Use use);
  int refuse_any();
  int finish(int code, int* request);

  const char* call_;
  bool can_copy_;
  std::unique_ptr<State, Delete> state_;
};

}  // namespace weft::mpi::fortran
