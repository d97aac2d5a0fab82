// How fast the reduction kernels are: in the first cache, in the second, and in memory.
#include <benchmark/benchmark.h>

#include <vector>

#include "data/reduction.hpp"

namespace weft::impl {
namespace {

void reduce(benchmark::State& state, OperatorKind op, Element element) {
  const Datatype& type = predefined(element);
  const Reduction reduction{predefined(op), type};
  const auto count = static_cast<std::size_t>(state.range(0) / type.extent());
  const std::vector<std::byte> incoming(state.range(0));
  std::vector<std::byte> total(state.range(0));
  const View target = type.view(total.data(), count);
  while (state.KeepRunning()) reduction.apply(target, type.view(incoming.data(), count), target);
  state.SetBytesProcessed(state.iterations() * state.range(0));
}

void in_each_cache(benchmark::internal::Benchmark* sizes) {
  sizes->ArgName("bytes")->Arg(8 << 10)->Arg(256 << 10)->Arg(64 << 20);
}

using enum OperatorKind;
BENCHMARK_CAPTURE(reduce, sum_of_doubles, sum, Element::float64)->Apply(in_each_cache);
BENCHMARK_CAPTURE(reduce, sum_of_halves, sum, Element::float16)->Apply(in_each_cache);
BENCHMARK_CAPTURE(reduce, sum_of_bfloats, sum, Element::bfloat16)->Apply(in_each_cache);
BENCHMARK_CAPTURE(reduce, max_of_floats, max, Element::float32)->Apply(in_each_cache);
BENCHMARK_CAPTURE(reduce, sum_of_ints, sum, Element::int32)->Apply(in_each_cache);
BENCHMARK_CAPTURE(reduce, complex_product, prod, Element::complex_float64)->Apply(in_each_cache);
BENCHMARK_CAPTURE(reduce, minloc_of_doubles, minloc, Element::double_int)->Apply(in_each_cache);

}  // namespace
}  // namespace weft::impl
