// How fast the layouts that programs send most are packed and unpacked.
#include <benchmark/benchmark.h>

#include <array>
#include <vector>

#include "data/datatype.hpp"

namespace weft::impl {
namespace {

constexpr std::size_t side = 128;

const Datatype& real() { return predefined(Element::float64); }

Ref<const Datatype> dense() { return contiguous(side * side, real()); }

Ref<const Datatype> every_other() { return strided(side * side, 1, 16, real()); }

Ref<const Datatype> face_of_cube() {
  const std::array<SubarrayDimension, 3> face{{{side, 0, side}, {side, 1, 1}, {side, 0, side}}};
  return subarray(face, ArrayOrder::row_major, real());
}

Ref<const Datatype> halo_of_mesh() {
  std::vector<Block> points(side * side);
  for (std::ptrdiff_t index = 0; Block & point : points) {
    point = {.displacement = 24 * (8 * index + index * index % 7), .count = 3};
    ++index;
  }
  return indexed(points, real());
}

Ref<const Datatype> particles() {
  const std::array<Field, 3> fields{
      {{0, 3, &real()}, {48, 1, &predefined(Element::int32)}, {56, 1, &real()}}};
  return contiguous(side * side, *structure(fields));
}

void copy_layout(benchmark::State& state, Ref<const Datatype> (*make_type)()) {
  const Ref<const Datatype> type = make_type();
  std::vector<std::byte> array(type->true_lower_bound() + type->true_extent());
  std::vector<std::byte> bytes(type->size());
  const View scattered = type->view(array.data(), 1);
  const View packed = View::of(bytes.data(), bytes.size());
  const bool unpacks = state.range(0) != 0;
  while (state.KeepRunning()) {
    copy(unpacks ? scattered : packed, unpacks ? packed : scattered);
    benchmark::ClobberMemory();
  }
  state.SetBytesProcessed(state.iterations() * std::ssize(bytes));
}

void both_ways(benchmark::internal::Benchmark* ways) { ways->ArgName("unpack")->Arg(0)->Arg(1); }

BENCHMARK_CAPTURE(copy_layout, dense, dense)->Apply(both_ways);
BENCHMARK_CAPTURE(copy_layout, every_other, every_other)->Apply(both_ways);
BENCHMARK_CAPTURE(copy_layout, face_of_cube, face_of_cube)->Apply(both_ways);
BENCHMARK_CAPTURE(copy_layout, halo_of_mesh, halo_of_mesh)->Apply(both_ways);
BENCHMARK_CAPTURE(copy_layout, particles, particles)->Apply(both_ways);

}  // namespace
}  // namespace weft::impl
