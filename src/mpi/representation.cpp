#include "mpi/representation.hpp"

#include <list>
#include <mutex>

#include "data/external32.hpp"
#include "mpi/entry.hpp"
#include "mpi/file.hpp"
#include "mpi/file_types.hpp"

namespace weft::mpi {
namespace {

constinit std::mutex representations_mutex;

std::list<Representation>& representations() {
  static auto& known = *new std::list<Representation>{
      {.name = "native"},
      {.name = "internal"},
      {.name = "external32",
       .size_of = [](const Type& type) { return impl::external32_size(type.data(), 1); },
       .is_external32 = true}};
  return known;
}

const Representation* find_representation(std::string_view name) {
  const auto found = std::ranges::find(representations(), name, &Representation::name);
  return found != representations().end() ? &*found : nullptr;
}

void check_conversion(int code, const char* function) {
  if (code == MPI_SUCCESS) return;
  fail(MPI_ERR_CONVERSION, "the program's {} function returned error code {}", function, code);
}

template <class Count>
using ConversionFunction = int(void*, MPI_Datatype, Count, void*, MPI_Offset, void*);

template <class Count>
Representation::Convert converter(ConversionFunction<Count>* function, void* state) {
  if (function == nullptr) return nullptr;
  return [=](void* userbuf, MPI_Datatype datatype, MPI_Count count, void* filebuf,
             MPI_Offset position) {
    if (!std::in_range<Count>(count)) {
      fail(MPI_ERR_VALUE_TOO_LARGE, "an item has {} values, too many for the conversion function",
           count);
    }
    check_conversion(
        function(userbuf, datatype, static_cast<Count>(count), filebuf, position, state),
        "conversion");
  };
}

auto sizer(MPI_Datarep_extent_function* function, void* state) {
  return [=](const Type& type) -> std::size_t {
    MPI_Aint extent = 0;
    check_conversion(function(type.handle(), &extent, state), "extent");
    if (extent == MPI_UNDEFINED)
      fail(MPI_ERR_VALUE_TOO_LARGE, "the extent in the file is undefined");
    if (extent <= 0) fail(MPI_ERR_CONVERSION, "the program's extent function gave {}", extent);
    return extent;
  };
}

void add_representation(Representation added) {
  if (added.name.empty() || added.name.size() >= MPI_MAX_DATAREP_STRING) {
    fail(MPI_ERR_ARG, "datarep has {} characters, but must have 1 to {}", added.name.size(),
         MPI_MAX_DATAREP_STRING - 1);
  }
  const std::lock_guard lock{representations_mutex};
  if (find_representation(added.name) != nullptr) {
    fail(MPI_ERR_DUP_DATAREP, "the data representation '{}' exists already", added.name);
  }
  representations().push_back(std::move(added));
}

}  // namespace

const Representation& Representation::named(std::string_view name) {
  const std::lock_guard lock{representations_mutex};
  if (const Representation* const found = find_representation(name)) return *found;
  fail(MPI_ERR_UNSUPPORTED_DATAREP,
       "datarep is '{}', which is not native, internal, external32 or a registered name", name);
}

impl::Ref<const impl::Datatype> Representation::in_file(const Type& type) const {
  return size_of ? FileTypes{size_of}.of(type) : &type.data();
}

std::optional<impl::io::Conversion> Representation::conversion(impl::io::Direction direction,
                                                               const void* buffer, const Type& type,
                                                               const impl::View& memory) const {
  const bool reads = direction == impl::io::Direction::read;
  const Convert& convert = reads ? read : write;
  if (memory.size == 0 || (!is_external32 && !convert)) return std::nullopt;

  // A unit is one value if all are alike, so that one huge item needs no buffer of its size.
  FileTypes types{size_of};
  const impl::Ref<const impl::Datatype> item = &type.data();
  const std::size_t item_in_file = types.of(type)->size();
  const bool is_by_value = types.is_uniform() && impl::is_basic(item->element());
  const impl::Datatype& unit = is_by_value ? impl::predefined(item->element()) : *item;
  impl::io::Conversion made{unit.size(), item_in_file / (item->size() / unit.size())};

  // Each keeps `item`, and with it the handle, for as long as the access lasts.
  if (is_external32) {
    made.convert = [item, &unit, memory, reads](std::size_t first, std::size_t units,
                                                std::byte* in_file) {
      const impl::View data = memory.part(first * unit.size(), units * unit.size());
      reads ? impl::unpack_external32(in_file, data, units, unit)
            : impl::pack_external32(in_file, data, units, unit);
    };
  } else {
    made.convert = [item, &convert, buffer, handle = type.handle(),
                    values = static_cast<MPI_Count>(unit.values_in(unit.size()).value_or(1))](
                       std::size_t first, std::size_t units, std::byte* in_file) {
      convert(const_cast<void*>(buffer), handle, static_cast<MPI_Count>(units) * values, in_file,
              static_cast<MPI_Offset>(first) * values);
    };
  }
  return made;
}

WEFT_MPI_COUNTED(MPI_Register_datarep, const char* datarep, ConversionFunction<Count>* read_fn,
                 ConversionFunction<Count>* write_fn, MPI_Datarep_extent_function* extent_fn,
                 void* extra_state) {
  raising_on(File::default_target(), [&] {
    add_representation({.name = not_null(datarep, "datarep"),
                        .size_of = sizer(not_null(extent_fn, "extent_fn"), extra_state),
                        .read = converter<Count>(read_fn, extra_state),
                        .write = converter<Count>(write_fn, extra_state)});
  });
}

}  // namespace weft::mpi
