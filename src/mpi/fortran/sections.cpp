#include "mpi/fortran/sections.hpp"

#include <deque>
#include <numeric>
#include <utility>

namespace weft::mpi::fortran {

struct Dimension {
  MPI_Count extent;
  MPI_Count stride;
};

/// The fastest first, which is that of an element's own items.
using Shape = Few<Dimension>;

namespace {

Shape shape_of(const CFI_cdesc_t& array, MPI_Count item) {
  Shape shape{Dimension{static_cast<MPI_Count>(array.elem_len) / item, item}};
  for (const CFI_dim_t& dimension : std::span(&array.dim[0], array.rank)) {
    if (dimension.sm == shape.back().extent * shape.back().stride) {
      shape.back().extent *= dimension.extent;
    } else {
      shape.push_back({dimension.extent, dimension.sm});
    }
  }
  return shape;
}

MPI_Count count_items(std::span<const Dimension> shape) {
  return std::accumulate(shape.begin(), shape.end(), MPI_Count{1},
                         [](MPI_Count count, const Dimension& one) { return count * one.extent; });
}

/// The first `count` items of the shape: some whole slices, and the start of one more.
MPI_Datatype type_of_first(MPI_Count count, std::span<const Dimension> shape, MPI_Datatype item) {
  MPI_Datatype made = MPI_DATATYPE_NULL;
  if (shape.size() == 1) {
    PMPI_Type_contiguous_c(count, item, &made);
    return made;
  }
  const std::span inner = shape.first(shape.size() - 1);
  const MPI_Count in_slice = count_items(inner);
  MPI_Datatype slice = type_of_first(in_slice, inner, item);
  PMPI_Type_create_hvector_c(count / in_slice, 1, shape.back().stride, slice, &made);
  PMPI_Type_free(&slice);
  if (count % in_slice == 0) return made;
  std::array parts{made, type_of_first(count % in_slice, inner, item)};
  const std::array<MPI_Count, 2> lengths{1, 1};
  const std::array<MPI_Count, 2> places{0, count / in_slice * shape.back().stride};
  PMPI_Type_create_struct_c(2, lengths.data(), places.data(), parts.data(), &made);
  for (MPI_Datatype& part : parts) PMPI_Type_free(&part);
  return made;
}

/// Calls `move` with each contiguous run of a shape of bytes.
void for_each_run(std::byte* start, std::span<const Dimension> shape, const auto& move) {
  const auto [extent, stride] = shape.back();
  if (shape.size() == 1) return move(start, extent);
  for (MPI_Count index = 0; index < extent; ++index) {
    if (shape.size() == 2) {
      move(start + index * stride, shape[0].extent);
    } else {
      for_each_run(start + index * stride, shape.first(shape.size() - 1), move);
    }
  }
}

/// A call of `memcpy` for each number would take several times as long.
[[gnu::always_inline]] inline void copy_run(std::byte* to, const std::byte* from, MPI_Count size) {
  if (size == 8) {
    std::memcpy(to, from, 8);
  } else if (size == 4) {
    std::memcpy(to, from, 4);
  } else {
    std::memcpy(to, from, size);
  }
}

}  // namespace

class Copy {
 public:
  Copy(const CFI_cdesc_t& array, Use use)
      : start_{static_cast<std::byte*>(array.base_addr)},
        shape_{shape_of(array, 1)},
        use_{use},
        bytes_{std::make_unique_for_overwrite<std::byte[]>(count_items(shape()))} {}

  [[nodiscard]] void* data() const { return bytes_.get(); }

  /// Also for a buffer that is written, since a call may write only a part.
  void fill() const {
    std::byte* next = bytes_.get();
    for_each_run(start_, shape(), [&](std::byte* run, MPI_Count size) {
      copy_run(std::exchange(next, next + size), run, size);
    });
  }
  void give_back() const {
    if (use_ == Use::read) return;
    const std::byte* next = bytes_.get();
    for_each_run(start_, shape(), [&](std::byte* run, MPI_Count size) {
      copy_run(run, std::exchange(next, next + size), size);
    });
  }

 private:
  [[nodiscard]] std::span<const Dimension> shape() const { return {shape_.data(), shape_.size()}; }

  std::byte* start_;
  Shape shape_;
  Use use_;
  std::unique_ptr<std::byte[]> bytes_;
};

struct Copies : RequestObserver {
  void before_start() override { std::ranges::for_each(all, &Copy::fill); }
  void after_completion() override { std::ranges::for_each(all, &Copy::give_back); }

  std::vector<Copy> all;
};

struct Sections::State {
  /// As Fortran has them.
  std::deque<int> layouts;
  std::unique_ptr<Copies> copies;
  std::string refusal;
};

// An operation that is under way keeps its datatypes.
void Sections::Delete::operator()(State* state) const {
  for (const int& number : state->layouts) {
    auto layout = handle<MPI_Datatype>(&number);
    PMPI_Type_free(&layout);
  }
  delete state;
}

Sections::State& Sections::state() {
  if (!state_) state_.reset(new State);
  return *state_;
}

const int* Sections::make_layout(const CFI_cdesc_t& array, MPI_Count count, MPI_Datatype datatype) {
  MPI_Count lower = 0;
  MPI_Count extent = 0;
  MPI_Count true_lower = 0;
  MPI_Count true_extent = 0;
  if (PMPI_Type_get_extent_c(datatype, &lower, &extent) != MPI_SUCCESS || extent <= 0)
    return nullptr;
  PMPI_Type_get_true_extent_c(datatype, &true_lower, &true_extent);
  const Shape bytes = shape_of(array, 1);
  if ((count - 1) * extent + true_lower + true_extent > count_items({bytes.data(), bytes.size()})) {
    state().refusal = "the array section is shorter than its count and datatype say";
  }
  if (array.elem_len % extent != 0 || true_lower < 0 || true_lower + true_extent > extent)
    return nullptr;
  const Shape shape = shape_of(array, extent);
  MPI_Datatype layout = type_of_first(count, {shape.data(), shape.size()}, datatype);
  PMPI_Type_commit(&layout);
  return &state().layouts.emplace_back(abi::to_integer(layout));
}

void* Sections::copy(const CFI_cdesc_t& array, Use use) {
  if (!can_copy_)
    state().refusal = "the array section has gaps, and here it can be neither described nor copied";
  if (!state().copies) state_->copies = std::make_unique<Copies>();
  const Copy& made = state_->copies->all.emplace_back(array, use);
  made.fill();
  return made.data();
}

int Sections::refuse_any() {
  return state_->refusal.empty() ? MPI_SUCCESS
                                 : MPII_Raise(call_, MPI_ERR_BUFFER, state_->refusal.c_str());
}

int Sections::finish(int code, int* request) {
  if (!state_->copies) return code;
  if (request == nullptr) state_->copies->after_completion();
  if (request == nullptr || code != MPI_SUCCESS) return code;
  return MPII_Request_observe(handle_in_out<MPI_Request>(request), state_->copies.release());
}

}  // namespace weft::mpi::fortran
