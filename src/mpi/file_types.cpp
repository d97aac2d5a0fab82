#include "mpi/file_types.hpp"

namespace weft::mpi {
namespace {

using DatatypeRef = impl::Ref<const impl::Datatype>;

/// Takes a constructor's arguments in the order in which it noted them.
class RecipeReader {
 public:
  explicit RecipeReader(const Recipe& recipe) : recipe_{recipe} {}

  int integer() { return recipe_.integers[integers_++]; }
  MPI_Count index() { return is_large() ? recipe_.large_counts[others_++] : integer(); }
  MPI_Count offset() {
    return is_large() ? recipe_.large_counts[others_++] : recipe_.addresses[others_++];
  }
  std::size_t length() { return index(); }
  /// In bytes, whatever it was given in.
  std::ptrdiff_t distance(const impl::Datatype& old) {
    const int combiner = recipe_.combiner;
    const bool is_in_items = combiner == MPI_COMBINER_VECTOR || combiner == MPI_COMBINER_INDEXED ||
                             combiner == MPI_COMBINER_INDEXED_BLOCK;
    return is_in_items ? old.offset_of(index()) : offset();
  }
  impl::ArrayOrder order() {
    return integer() == MPI_ORDER_C ? impl::ArrayOrder::row_major : impl::ArrayOrder::column_major;
  }

 private:
  [[nodiscard]] bool is_large() const { return !recipe_.large_counts.empty(); }

  const Recipe& recipe_;
  std::size_t integers_ = 0;
  std::size_t others_ = 0;
};

DatatypeRef remake_vector(RecipeReader& from, const impl::Datatype& old) {
  const std::size_t count = from.length();
  const std::size_t length = from.length();
  return impl::strided(count, length, from.distance(old), old);
}

DatatypeRef remake_indexed(RecipeReader& from, const impl::Datatype& old, bool has_one_length) {
  std::vector<impl::Block> blocks(from.length());
  const std::size_t length = has_one_length ? from.length() : 0;
  for (impl::Block& block : blocks) block.count = has_one_length ? length : from.length();
  for (impl::Block& block : blocks) block.displacement = from.distance(old);
  return impl::indexed(blocks, old);
}

DatatypeRef remake_struct(RecipeReader& from, std::span<const impl::Datatype* const> types) {
  std::vector<impl::Field> fields(from.length());
  for (impl::Field& field : fields) field.count = from.length();
  for (std::size_t index = 0; index < fields.size(); ++index) {
    fields[index].displacement = from.offset();
    fields[index].type = types[index];
  }
  return impl::structure(fields);
}

DatatypeRef remake_resized(RecipeReader& from, const impl::Datatype& old) {
  const std::ptrdiff_t lower_bound = from.offset();
  return impl::resized(old, lower_bound, from.offset());
}

DatatypeRef remake_subarray(RecipeReader& from, const impl::Datatype& old) {
  std::vector<impl::SubarrayDimension> dimensions(from.integer());
  for (auto& dimension : dimensions) dimension.size = from.length();
  for (auto& dimension : dimensions) dimension.length = from.length();
  for (auto& dimension : dimensions) dimension.start = from.length();
  return impl::subarray(dimensions, from.order(), old);
}

DatatypeRef remake_darray(RecipeReader& from, const impl::Datatype& old) {
  from.integer();
  const int rank = from.integer();
  std::vector<impl::DistributedDimension> grid(from.integer());
  for (auto& dimension : grid) dimension.size = from.length();
  std::vector<std::array<int, 3>> given(grid.size());
  for (std::size_t list = 0; list < 3; ++list) {
    for (auto& dimension : given) dimension[list] = from.integer();
  }
  for (std::size_t index = 0; index < grid.size(); ++index) {
    const auto [distrib, darg, psize] = given[index];
    grid[index] = distributed(grid[index].size, distrib, darg, psize);
  }
  return impl::distributed_array(grid, rank, from.order(), old);
}

}  // namespace

const DatatypeRef& FileTypes::of(const Type& type) {
  if (const auto found = made_.find(&type); found != made_.end()) return found->second;
  return made_.emplace(&type, make(type)).first->second;
}

DatatypeRef FileTypes::make(const Type& type) {
  if (type.is_predefined()) {
    if (type.data().size() == 0) return &type.data();  // a marker for a bound
    const std::size_t size = *sizes_.insert(size_of_(type)).first;
    return impl::contiguous(size, impl::predefined(impl::Element::byte));
  }
  const Recipe& recipe = type.recipe();
  std::vector<const impl::Datatype*> old;
  old.reserve(recipe.types.size());
  for (const Recipe::Ingredient& each : recipe.types) old.push_back(of(*each.type).get());
  RecipeReader from{recipe};
  switch (recipe.combiner) {
    case MPI_COMBINER_CONTIGUOUS:
      return impl::contiguous(from.length(), *old[0]);
    case MPI_COMBINER_VECTOR:
    case MPI_COMBINER_HVECTOR:
      return remake_vector(from, *old[0]);
    case MPI_COMBINER_INDEXED:
    case MPI_COMBINER_HINDEXED:
      return remake_indexed(from, *old[0], false);
    case MPI_COMBINER_INDEXED_BLOCK:
    case MPI_COMBINER_HINDEXED_BLOCK:
      return remake_indexed(from, *old[0], true);
    case MPI_COMBINER_STRUCT:
      return remake_struct(from, old);
    case MPI_COMBINER_RESIZED:
      return remake_resized(from, *old[0]);
    case MPI_COMBINER_SUBARRAY:
      return remake_subarray(from, *old[0]);
    case MPI_COMBINER_DARRAY:
      return remake_darray(from, *old[0]);
    default:
      return old[0];  // a duplicate
  }
}

}  // namespace weft::mpi
