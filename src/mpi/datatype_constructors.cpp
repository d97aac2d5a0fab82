// The constructors of derived datatypes.
#include <span>
#include <type_traits>
#include <vector>

#include "mpi/datatype.hpp"
#include "mpi/entry.hpp"

namespace weft::mpi {
namespace {

/// Checks a constructor's arguments, and notes them in its recipe in the order of the calls. A
/// large-count constructor's counts and offsets all go to one list.
template <class Count>
class Arguments {
 public:
  explicit Arguments(int combiner) : recipe_{.combiner = combiner} {}

  int integer(int value) { return recipe_.integers.emplace_back(value); }

  std::span<const int> integers(const int* values, std::size_t length, Argument argument) {
    for (const int value : array_of(values, length, argument)) integer(value);
    return {values, length};
  }

  /// A distance in items.
  std::ptrdiff_t index(Count value) {
    return is_large ? recipe_.large_counts.emplace_back(value) : integer(static_cast<int>(value));
  }

  /// A distance in bytes.
  std::ptrdiff_t offset(MPI_Count value) {
    return is_large ? recipe_.large_counts.emplace_back(value)
                    : recipe_.addresses.emplace_back(value);
  }

  std::size_t count(Count value) { return not_negative(index(value), "count"); }

  std::size_t length(Count value, Argument argument) {
    return not_negative(index(value), argument, MPI_ERR_ARG);
  }

  std::vector<std::size_t> lengths(const Count* values, std::size_t size, Argument argument) {
    std::vector<std::size_t> all;
    for (const Count value : array_of(values, size, argument)) {
      if (value < 0) {
        fail(MPI_ERR_ARG, "{}[{}] is {}, but must not be negative", argument, all.size(), value);
      }
      all.push_back(index(value));
    }
    return all;
  }

  const impl::Datatype& type(Type& type) {
    return *recipe_.types.emplace_back(Recipe::Ingredient{&type, &type.data()}).data;
  }

  impl::ArrayOrder order(int value) {
    if (integer(value) == MPI_ORDER_C) return impl::ArrayOrder::row_major;
    if (value == MPI_ORDER_FORTRAN) return impl::ArrayOrder::column_major;
    fail(MPI_ERR_ARG, "order is {}, but must be MPI_ORDER_C or MPI_ORDER_FORTRAN", value);
  }

  MPI_Datatype finish(impl::Ref<const impl::Datatype> data) {
    return Type::adopt(std::move(data), std::move(recipe_)).handle();
  }

 private:
  static constexpr bool is_large = !std::is_same_v<Count, int>;

  Recipe recipe_;
};

enum class Unit { items, bytes };

template <Unit In, class Count, class Distance>
std::ptrdiff_t in_bytes(Arguments<Count>& arguments, Distance distance,
                        const impl::Datatype& type) {
  if constexpr (In == Unit::items) {
    return type.offset_of(arguments.index(distance));
  } else {
    return arguments.offset(distance);
  }
}

template <Unit In, class Count, class Distance>
MPI_Datatype make_vector(Count count, Count blocklength, Distance stride, Type& oldtype) {
  Arguments<Count> arguments{In == Unit::items ? MPI_COMBINER_VECTOR : MPI_COMBINER_HVECTOR};
  const impl::Datatype& old = arguments.type(oldtype);
  const std::size_t blocks = arguments.count(count);
  const std::size_t length = arguments.length(blocklength, "blocklength");
  return arguments.finish(impl::strided(blocks, length, in_bytes<In>(arguments, stride, old), old));
}

template <Unit In, class Count, class Distance>
MPI_Datatype finish_indexed(Arguments<Count>& arguments, const std::vector<std::size_t>& lengths,
                            const Distance* displacements, Type& oldtype) {
  const impl::Datatype& old = arguments.type(oldtype);
  std::vector<impl::Block> blocks;
  blocks.reserve(lengths.size());
  for (const Distance displacement : array_of(displacements, lengths.size(), "displacements")) {
    blocks.push_back({in_bytes<In>(arguments, displacement, old), lengths[blocks.size()]});
  }
  return arguments.finish(impl::indexed(blocks, old));
}

template <Unit In, class Count, class Distance>
MPI_Datatype make_indexed(Count count, const Count* blocklengths, const Distance* displacements,
                          Type& oldtype) {
  Arguments<Count> arguments{In == Unit::items ? MPI_COMBINER_INDEXED : MPI_COMBINER_HINDEXED};
  const auto lengths = arguments.lengths(blocklengths, arguments.count(count), "blocklengths");
  return finish_indexed<In>(arguments, lengths, displacements, oldtype);
}

template <Unit In, class Count, class Distance>
MPI_Datatype make_indexed_block(Count count, Count blocklength, const Distance* displacements,
                                Type& oldtype) {
  Arguments<Count> arguments{In == Unit::items ? MPI_COMBINER_INDEXED_BLOCK
                                               : MPI_COMBINER_HINDEXED_BLOCK};
  const std::size_t blocks = arguments.count(count);
  const std::vector lengths(blocks, arguments.length(blocklength, "blocklength"));
  return finish_indexed<In>(arguments, lengths, displacements, oldtype);
}

}  // namespace

impl::DistributedDimension distributed(std::size_t size, int distrib, int darg, int psize) {
  impl::DistributedDimension dimension{.size = size,
                                       .processes = not_negative(psize, "psizes", MPI_ERR_ARG)};
  if (distrib == MPI_DISTRIBUTE_NONE) return dimension;
  if (distrib != MPI_DISTRIBUTE_BLOCK && distrib != MPI_DISTRIBUTE_CYCLIC) {
    fail(MPI_ERR_ARG, "distribs holds {}, which is none of the MPI_DISTRIBUTE_ values", distrib);
  }
  dimension.distribution =
      distrib == MPI_DISTRIBUTE_BLOCK ? impl::Distribution::block : impl::Distribution::cyclic;
  if (darg != MPI_DISTRIBUTE_DFLT_DARG) {
    dimension.block_length = not_negative(darg, "dargs", MPI_ERR_ARG);
  }
  return dimension;
}

WEFT_MPI_COUNTED(MPI_Type_contiguous, Count count, Type& oldtype, MPI_Datatype& newtype) {
  Arguments<Count> arguments{MPI_COMBINER_CONTIGUOUS};
  newtype = arguments.finish(impl::contiguous(arguments.count(count), arguments.type(oldtype)));
}

WEFT_MPI_COUNTED(MPI_Type_vector, Count count, Count blocklength, Count stride, Type& oldtype,
                 MPI_Datatype& newtype) {
  newtype = make_vector<Unit::items>(count, blocklength, stride, oldtype);
}

WEFT_MPI_COUNTED(MPI_Type_create_hvector, Count count, Count blocklength, Offset stride,
                 Type& oldtype, MPI_Datatype& newtype) {
  newtype = make_vector<Unit::bytes>(count, blocklength, stride, oldtype);
}

WEFT_MPI_COUNTED(MPI_Type_indexed, Count count, const Count* blocklengths,
                 const Count* displacements, Type& oldtype, MPI_Datatype& newtype) {
  newtype = make_indexed<Unit::items>(count, blocklengths, displacements, oldtype);
}

WEFT_MPI_COUNTED(MPI_Type_create_hindexed, Count count, const Count* blocklengths,
                 const Offset* displacements, Type& oldtype, MPI_Datatype& newtype) {
  newtype = make_indexed<Unit::bytes>(count, blocklengths, displacements, oldtype);
}

WEFT_MPI_COUNTED(MPI_Type_create_indexed_block, Count count, Count blocklength,
                 const Count* displacements, Type& oldtype, MPI_Datatype& newtype) {
  newtype = make_indexed_block<Unit::items>(count, blocklength, displacements, oldtype);
}

WEFT_MPI_COUNTED(MPI_Type_create_hindexed_block, Count count, Count blocklength,
                 const Offset* displacements, Type& oldtype, MPI_Datatype& newtype) {
  newtype = make_indexed_block<Unit::bytes>(count, blocklength, displacements, oldtype);
}

WEFT_MPI_COUNTED(MPI_Type_create_struct, Count count, const Count* blocklengths,
                 const Offset* displacements, const MPI_Datatype* types, MPI_Datatype& newtype) {
  Arguments<Count> arguments{MPI_COMBINER_STRUCT};
  const auto lengths = arguments.lengths(blocklengths, arguments.count(count), "blocklengths");
  const auto offsets = array_of(displacements, lengths.size(), "displacements");
  std::vector<impl::Field> fields;
  for (const MPI_Datatype type : array_of(types, lengths.size(), "types")) {
    fields.push_back({arguments.offset(offsets[fields.size()]), lengths[fields.size()],
                      &arguments.type(Type::table.at(type, "an entry of types"))});
  }
  newtype = arguments.finish(impl::structure(fields));
}

WEFT_MPI_COUNTED(MPI_Type_create_resized, Type& oldtype, Offset lb, Offset extent,
                 MPI_Datatype& newtype) {
  Arguments<Count> arguments{MPI_COMBINER_RESIZED};
  arguments.offset(lb);
  arguments.offset(extent);
  newtype = arguments.finish(impl::resized(arguments.type(oldtype), lb, extent));
}

WEFT_MPI_COUNTED(MPI_Type_create_subarray, int ndims, const Count* sizes, const Count* subsizes,
                 const Count* starts, int order, Type& oldtype, MPI_Datatype& newtype) {
  Arguments<Count> arguments{MPI_COMBINER_SUBARRAY};
  const std::size_t rank = not_negative(arguments.integer(ndims), "ndims", MPI_ERR_DIMS);
  const auto whole = arguments.lengths(sizes, rank, "sizes");
  const auto length = arguments.lengths(subsizes, rank, "subsizes");
  const auto start = arguments.lengths(starts, rank, "starts");
  std::vector<impl::SubarrayDimension> dimensions(rank);
  for (std::size_t d = 0; d < rank; ++d) dimensions[d] = {whole[d], start[d], length[d]};
  newtype =
      arguments.finish(impl::subarray(dimensions, arguments.order(order), arguments.type(oldtype)));
}

WEFT_MPI_COUNTED(MPI_Type_create_darray, int size, int rank, int ndims, const Count* gsizes,
                 const int* distribs, const int* dargs, const int* psizes, int order, Type& oldtype,
                 MPI_Datatype& newtype) {
  Arguments<Count> arguments{MPI_COMBINER_DARRAY};
  const std::size_t processes = not_negative(arguments.integer(size), "size", MPI_ERR_ARG);
  const std::size_t me = not_negative(arguments.integer(rank), "rank", MPI_ERR_RANK);
  std::vector<impl::DistributedDimension> grid(
      not_negative(arguments.integer(ndims), "ndims", MPI_ERR_DIMS));
  const auto sizes = arguments.lengths(gsizes, grid.size(), "gsizes");
  const auto ways = arguments.integers(distribs, grid.size(), "distribs");
  const auto blocks = arguments.integers(dargs, grid.size(), "dargs");
  const auto shape = arguments.integers(psizes, grid.size(), "psizes");
  double product = 1;  // exact while it matters, and cannot overflow
  for (std::size_t d = 0; d < grid.size(); ++d) {
    grid[d] = distributed(sizes[d], ways[d], blocks[d], shape[d]);
    product *= shape[d];
  }
  if (product != size) {
    fail(MPI_ERR_ARG, "size is {}, but psizes multiply to {}", processes, product);
  }
  newtype = arguments.finish(
      impl::distributed_array(grid, me, arguments.order(order), arguments.type(oldtype)));
}

WEFT_MPI_OLD_NAME(MPI_Type_hvector, MPI_Type_create_hvector);
WEFT_MPI_OLD_NAME(MPI_Type_hindexed, MPI_Type_create_hindexed);
WEFT_MPI_OLD_NAME(MPI_Type_struct, MPI_Type_create_struct);

}  // namespace weft::mpi
