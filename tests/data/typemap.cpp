#include "data/typemap.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <array>

namespace weft::impl::test {
namespace {

std::ptrdiff_t size_of(Element element) {
  return static_cast<std::ptrdiff_t>(predefined(element).size());
}

void append(Typemap& to, const Typemap& from, std::ptrdiff_t displacement, std::size_t count) {
  const std::ptrdiff_t extent = from.extent();
  for (std::size_t item = 0; item < count; ++item, displacement += extent) {
    for (const Entry& entry : from.entries) {
      to.entries.push_back({entry.element, entry.displacement + displacement});
    }
    for (const auto list :
         {&Typemap::lowers, &Typemap::uppers, &Typemap::lower_markers, &Typemap::upper_markers}) {
      for (const std::ptrdiff_t bound : from.*list) (to.*list).push_back(bound + displacement);
    }
  }
}

Typemap basic(Element element) {
  return {
      &predefined(element), std::string{name(element)}, {{element, 0}}, {0}, {size_of(element)}};
}

Typemap marker(bool lower) {
  if (lower) return {&lower_bound_marker(), "lb", {}, {0}, {0}, {0}, {}};
  return {&upper_bound_marker(), "ub", {}, {0}, {0}, {}, {0}};
}

/// Usually little, at times enough to reach the paths for long layouts, but never a huge typemap.
std::size_t some_count(Random& random, const Typemap& of) {
  if (of.lowers.size() > 500) return random.below(2) + 1;
  if (random.below(20) == 0) return 0;
  return 1 + random.below(of.lowers.size() < 10 && random.below(3) == 0 ? 40 : 4);
}

/// Often none, so that neighbours merge, and at times backwards.
std::ptrdiff_t some_gap(Random& random, const Typemap& of) {
  const std::array<std::ptrdiff_t, 6> gaps{
      0, 0, of.extent(), 2 * of.extent(), random.between(0, 9), random.between(-200, 200)};
  return gaps[random.below(gaps.size())];
}

Typemap some_vector(Random& random, const Typemap& old) {
  const std::size_t count = some_count(random, old);
  const std::size_t length = count > 4 ? 1 + random.below(3) : some_count(random, old);
  const auto stride = static_cast<std::ptrdiff_t>(length) * old.extent() + some_gap(random, old);
  Typemap map{strided(count, length, stride, *old.type),
              fmt::format("strided({}, {}, {}, {})", count, length, stride, old.description)};
  for (std::size_t i = 0; i < count; ++i) {
    append(map, old, static_cast<std::ptrdiff_t>(i) * stride, length);
  }
  return map;
}

Typemap some_indexed(Random& random, const Typemap& old) {
  Typemap map{.description = "indexed("};
  std::vector<Block> blocks(some_count(random, old));
  const std::size_t longest = std::array{1, 3, 3, 30}[random.below(old.lowers.size() > 1 ? 3 : 4)];
  std::ptrdiff_t at = 0;
  for (Block& block : blocks) {
    block = {at += some_gap(random, old), longest == 1 ? 1 : random.below(longest + 1)};
    append(map, old, at, block.count);
    map.description += fmt::format("{}@{} ", block.count, at);
    at += static_cast<std::ptrdiff_t>(block.count) * old.extent();
  }
  map.type = indexed(blocks, *old.type);
  map.description += old.description + ")";
  return map;
}

Typemap some_structure(Random& random, int depth, std::optional<Element> element) {
  Typemap map{.description = "structure("};
  std::vector<Typemap> members(1 + random.below(4));
  std::vector<Field> fields;
  std::ptrdiff_t at = 0;
  for (Typemap& member : members) {
    member = random.below(12) == 0 ? marker(random.below(2) == 0) : random.typemap(depth, element);
    const std::size_t count = random.below(2) == 0 ? 1 : random.below(4);
    fields.push_back({at += some_gap(random, member), count, member.type.get()});
    append(map, member, at, count);
    map.description += fmt::format("{} {}@{}; ", count, member.description, at);
    at += static_cast<std::ptrdiff_t>(count) * member.extent();
  }
  map.type = structure(fields);
  map.description += ")";
  if (map.lower_markers.empty() && map.upper_markers.empty()) {
    for (const Entry& entry : map.entries) {
      const auto alignment = static_cast<std::ptrdiff_t>(predefined(entry.element).alignment());
      while (map.extent() % alignment != 0) ++*std::ranges::max_element(map.uppers);
    }
  }
  return map;
}

Typemap some_resized(Random& random, Typemap map) {
  const std::ptrdiff_t lower = random.between(-8, 8);
  const std::ptrdiff_t extent = map.extent() + some_gap(random, map);
  map.type = resized(*map.type, lower, extent);
  map.description = fmt::format("resized({}, {}, {})", map.description, lower, extent);
  map.lowers = map.lower_markers = {lower};
  map.uppers = map.upper_markers = {lower + extent};
  return map;
}

}  // namespace

std::ptrdiff_t Typemap::lower() const {
  return lowers.empty() ? 0 : std::ranges::min(lower_markers.empty() ? lowers : lower_markers);
}

std::ptrdiff_t Typemap::extent() const {
  if (uppers.empty()) return 0;
  return std::ranges::max(upper_markers.empty() ? uppers : upper_markers) - lower();
}

std::vector<std::ptrdiff_t> Typemap::bytes(std::size_t count) const {
  std::vector<std::ptrdiff_t> all;
  const std::ptrdiff_t step = extent();
  for (std::ptrdiff_t item = 0; item < static_cast<std::ptrdiff_t>(count); ++item) {
    for (const Entry& entry : entries) {
      for (std::ptrdiff_t i = 0; i < size_of(entry.element); ++i) {
        all.push_back(item * step + entry.displacement + i);
      }
    }
  }
  return all;
}

std::vector<std::byte> Random::bytes(std::size_t count) {
  std::vector<std::byte> all(count);
  for (std::byte& each : all) each = static_cast<std::byte>(engine_());
  return all;
}

Typemap Random::typemap(int depth, std::optional<Element> element) {
  static constexpr std::array elements{Element::byte, Element::int16, Element::int32,
                                       Element::float64, Element::complex_float64};
  if (depth == 0) return basic(element.value_or(elements[below(elements.size())]));
  const std::size_t choice = below(7);
  Typemap map = choice < 2   ? some_vector(*this, typemap(depth - 1, element))
                : choice < 4 ? some_indexed(*this, typemap(depth - 1, element))
                : choice < 5 ? some_resized(*this, typemap(depth - 1, element))
                             : some_structure(*this, depth - 1, element);
  if (map.entries.empty() && !map.lowers.empty()) {
    if (map.lower_markers.empty()) map.lowers = {0};
    if (map.upper_markers.empty()) map.uppers = {0};
  }
  return map;
}

Array::Array(const Typemap& map, std::size_t count, Random& random)
    : type_{map.type}, count_{count}, displacements_{map.bytes(count)} {
  constexpr std::ptrdiff_t margin = 64;
  std::ptrdiff_t lowest = 0;
  std::ptrdiff_t highest = 0;
  for (const std::ptrdiff_t displacement : displacements_) {
    lowest = std::min(lowest, displacement);
    highest = std::max(highest, displacement);
  }
  origin_ = margin - lowest / margin * margin + margin;
  memory_ = random.bytes(origin_ + highest + margin);
}

bool Array::overlaps_itself() const {
  std::vector<char> seen(memory_.size());
  return std::ranges::any_of(displacements_, [&](auto at) { return seen[origin_ + at]++ != 0; });
}

std::vector<std::byte> Array::packed() const {
  std::vector<std::byte> all;
  all.reserve(displacements_.size());
  for (const std::ptrdiff_t at : displacements_) all.push_back(memory_[origin_ + at]);
  return all;
}

void Array::unpack(const std::vector<std::byte>& packed, std::size_t skip) {
  for (const std::byte each : packed) memory_[origin_ + displacements_[skip++]] = each;
}

}  // namespace weft::impl::test
