// Put, get and the accumulate family.
#include "mpi/buffer.hpp"
#include "mpi/entry.hpp"
#include "mpi/operator.hpp"
#include "mpi/request.hpp"
#include "mpi/window.hpp"

namespace weft::mpi {
namespace {

using impl::window::Place;
using impl::window::Tracking;

/// A buffer of the origin's, as the call gives it.
struct OriginBuffer {
  const void* address;
  MPI_Count count;
  MPI_Datatype datatype;
};

// Programs pass no type with no data, as in messages.
[[gnu::always_inline]] inline const impl::Datatype& type_of_items(MPI_Count count,
                                                                  MPI_Datatype datatype,
                                                                  Argument argument) {
  if (count == 0 && datatype == MPI_DATATYPE_NULL) [[unlikely]] {
    return impl::lower_bound_marker();
  }
  return committed_type(datatype, argument);
}

[[gnu::always_inline]] inline Place place_of(Rank rank, MPI_Aint displacement, MPI_Count count,
                                             MPI_Datatype datatype) {
  return {rank, displacement, not_negative(count, "target_count"),
          type_of_items(count, datatype, "target_type")};
}

[[gnu::always_inline]] inline impl::View origin_view(const OriginBuffer& origin) {
  return view_of(origin.address, origin.count, origin.datatype,
                 {"origin", "origin_count", "origin_type"});
}

[[gnu::always_inline]] inline impl::Request* accumulate(Win& win, const OriginBuffer& origin,
                                                        const impl::View* result,
                                                        const Place& place, const Op& op,
                                                        Tracking tracking) {
  if (op.core->kind() != impl::OperatorKind::no_op) {
    const impl::Datatype& type = type_of_items(origin.count, origin.datatype, "origin_type");
    const impl::View operand =
        checked_view(origin.address, origin.count, type, "origin", "origin_count");
    return win.core().accumulate(operand, type, result, place, *op.core, tracking);
  }
  if (result == nullptr) fail(MPI_ERR_OP, "op is MPI_NO_OP, which is only for calls that fetch");
  return win.core().accumulate({}, place.type, result, place, *op.core, tracking);
}

[[gnu::always_inline]] inline impl::Request* get_accumulate(Win& win, const OriginBuffer& origin,
                                                            const OriginBuffer& result,
                                                            const Place& place, const Op& op,
                                                            Tracking tracking) {
  const impl::View view = view_of(result.address, result.count, result.datatype,
                                  {"result", "result_count", "result_type"});
  return accumulate(win, origin, &view, place, op, tracking);
}

const impl::Datatype& predefined_type(MPI_Datatype datatype) {
  const Type& type = Type::table.at(datatype, "datatype");
  if (!type.is_predefined()) {
    fail(MPI_ERR_TYPE, "datatype {:#x} is not a predefined one", abi::bits_of(datatype));
  }
  return type.data();
}

/// Whether equal values of it have equal bytes.
bool can_be_swapped(impl::Element element) {
  using enum impl::Element;
  return element <= unsigned_long || (element >= boolean && element <= wide_character);
}

}  // namespace

WEFT_MPI_COUNTED(MPI_Put, const void* origin, Count origin_count, MPI_Datatype origin_type,
                 Rank target_rank, MPI_Aint target_disp, Count target_count,
                 MPI_Datatype target_type, Win& win) {
  win.core().put(origin_view({origin, origin_count, origin_type}),
                 place_of(target_rank, target_disp, target_count, target_type), Tracking::none);
}

WEFT_MPI_COUNTED(MPI_Rput, const void* origin, Count origin_count, MPI_Datatype origin_type,
                 Rank target_rank, MPI_Aint target_disp, Count target_count,
                 MPI_Datatype target_type, Win& win, MPI_Request& request) {
  request = handle_of(win.core().put(origin_view({origin, origin_count, origin_type}),
                                     place_of(target_rank, target_disp, target_count, target_type),
                                     Tracking::request));
}

WEFT_MPI_COUNTED(MPI_Get, void* origin, Count origin_count, MPI_Datatype origin_type,
                 Rank target_rank, MPI_Aint target_disp, Count target_count,
                 MPI_Datatype target_type, Win& win) {
  win.core().get(origin_view({origin, origin_count, origin_type}),
                 place_of(target_rank, target_disp, target_count, target_type), Tracking::none);
}

WEFT_MPI_COUNTED(MPI_Rget, void* origin, Count origin_count, MPI_Datatype origin_type,
                 Rank target_rank, MPI_Aint target_disp, Count target_count,
                 MPI_Datatype target_type, Win& win, MPI_Request& request) {
  request = handle_of(win.core().get(origin_view({origin, origin_count, origin_type}),
                                     place_of(target_rank, target_disp, target_count, target_type),
                                     Tracking::request));
}

WEFT_MPI_COUNTED(MPI_Accumulate, const void* origin, Count origin_count, MPI_Datatype origin_type,
                 Rank target_rank, MPI_Aint target_disp, Count target_count,
                 MPI_Datatype target_type, const Op& op, Win& win) {
  accumulate(win, {origin, origin_count, origin_type}, nullptr,
             place_of(target_rank, target_disp, target_count, target_type), op, Tracking::none);
}

WEFT_MPI_COUNTED(MPI_Raccumulate, const void* origin, Count origin_count, MPI_Datatype origin_type,
                 Rank target_rank, MPI_Aint target_disp, Count target_count,
                 MPI_Datatype target_type, const Op& op, Win& win, MPI_Request& request) {
  request = handle_of(accumulate(win, {origin, origin_count, origin_type}, nullptr,
                                 place_of(target_rank, target_disp, target_count, target_type), op,
                                 Tracking::request));
}

WEFT_MPI_COUNTED(MPI_Get_accumulate, const void* origin, Count origin_count,
                 MPI_Datatype origin_type, void* result, Count result_count,
                 MPI_Datatype result_type, Rank target_rank, MPI_Aint target_disp,
                 Count target_count, MPI_Datatype target_type, const Op& op, Win& win) {
  get_accumulate(win, {origin, origin_count, origin_type}, {result, result_count, result_type},
                 place_of(target_rank, target_disp, target_count, target_type), op, Tracking::none);
}

WEFT_MPI_COUNTED(MPI_Rget_accumulate, const void* origin, Count origin_count,
                 MPI_Datatype origin_type, void* result, Count result_count,
                 MPI_Datatype result_type, Rank target_rank, MPI_Aint target_disp,
                 Count target_count, MPI_Datatype target_type, const Op& op, Win& win,
                 MPI_Request& request) {
  request = handle_of(get_accumulate(
      win, {origin, origin_count, origin_type}, {result, result_count, result_type},
      place_of(target_rank, target_disp, target_count, target_type), op, Tracking::request));
}

WEFT_MPI(MPI_Fetch_and_op, const void* origin, void* result, MPI_Datatype datatype,
         Rank target_rank, MPI_Aint target_disp, const Op& op, Win& win) {
  const Place place{target_rank, target_disp, 1, predefined_type(datatype)};
  if (target_rank == no_rank) return;
  get_accumulate(win, {origin, 1, datatype}, {result, 1, datatype}, place, op, Tracking::none);
}

WEFT_MPI(MPI_Compare_and_swap, const void* origin, const void* compare, void* result,
         MPI_Datatype datatype, Rank target_rank, MPI_Aint target_disp, Win& win) {
  const impl::Datatype& type = predefined_type(datatype);
  if (!can_be_swapped(type.element())) {
    fail(MPI_ERR_TYPE, "datatype holds {}, but must be an integer, a logical or a byte",
         name(type.element()));
  }
  if (target_rank == no_rank) return;
  win.core().compare_and_swap(not_null(origin, "origin"), not_null(compare, "compare"),
                              not_null(result, "result"), {target_rank, target_disp, 1, type});
}

}  // namespace weft::mpi
