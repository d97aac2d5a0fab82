// Making windows, and their memory, hints, names and attributes.
#include "mpi/window.hpp"

#include <algorithm>
#include <array>
#include <bit>
#include <cstring>

#include "base/text.hpp"
#include "mpi/communicator.hpp"
#include "mpi/entry.hpp"
#include "mpi/group.hpp"

namespace weft::mpi {
namespace {

using impl::window::Flavor;

constexpr const char* gaps_hint = "alloc_shared_noncontig";

struct WindowHint {
  const char* key;
  const char* otherwise;
  bool (*is_valid)(std::string_view value);
};

bool is_boolean(std::string_view value) { return value == "true" || value == "false"; }
bool is_size(std::string_view value) { return impl::parse_integer<std::size_t>(value).has_value(); }
bool is_operator_promise(std::string_view value) {
  return value == "same_op" || value == "same_op_no_op";
}
bool is_ordering(std::string_view value) {
  return value == "none" || std::ranges::all_of(impl::split(value, ","), [](std::string_view one) {
           return one == "rar" || one == "raw" || one == "war" || one == "waw";
         });
}

/// Promises that a program may make. Weft reports them back, and is correct with or without them.
constexpr std::array window_promises{
    WindowHint{"no_locks", "false", is_boolean},
    WindowHint{"accumulate_ordering", "rar,raw,war,waw", is_ordering},
    WindowHint{"accumulate_ops", "same_op_no_op", is_operator_promise},
    WindowHint{"mpi_accumulate_granularity", "0", is_size},
    WindowHint{"same_size", "false", is_boolean},
    WindowHint{"same_disp_unit", "false", is_boolean}};

int constant_for(Flavor flavor) {
  if (flavor == Flavor::given) return MPI_WIN_FLAVOR_CREATE;
  if (flavor == Flavor::allocated) return MPI_WIN_FLAVOR_ALLOCATE;
  return flavor == Flavor::dynamic ? MPI_WIN_FLAVOR_DYNAMIC : MPI_WIN_FLAVOR_SHARED;
}

impl::window::WindowArguments arguments_for(Flavor flavor, MPI_Aint size, MPI_Aint disp_unit) {
  if (disp_unit <= 0) fail(MPI_ERR_DISP, "disp_unit is {}, but must be positive", disp_unit);
  return {.flavor = flavor,
          .size = not_negative(size, "size", MPI_ERR_SIZE),
          .unit = static_cast<std::size_t>(disp_unit)};
}

MPI_Win allocate_window(Comm& comm, impl::window::WindowArguments arguments, const Info* info,
                        void* baseptr) {
  not_null(baseptr, "baseptr");
  arguments.alignment = wanted_alignment(info);
  arguments.allows_gaps =
      arguments.flavor != Flavor::shared || (info && info->get(gaps_hint) == "true");
  Win& win = Win::create(comm.require_intra(), arguments, info);
  *static_cast<void**>(baseptr) = win.core().own_part().base;
  return win.handle();
}

}  // namespace

Win::Win(impl::Communicator& parent, const impl::window::WindowArguments& arguments)
    : ErrorTarget{abi::Kind::window},
      core_{parent, arguments},
      size_{static_cast<MPI_Aint>(arguments.size)},
      unit_{count_or_undefined<int>(arguments.unit)},
      flavor_{constant_for(arguments.flavor)} {
  if (arguments.flavor == Flavor::shared)
    hints_.set(gaps_hint, arguments.allows_gaps ? "true" : "false");
  if (arguments.alignment > 1) hints_.set(alignment_hint, std::to_string(arguments.alignment));
  for (const WindowHint& hint : window_promises) hints_.set(hint.key, hint.otherwise);
  hints_.set("mpi_memory_alloc_kinds", memory_kinds);
}

Win& Win::create(impl::Communicator& parent, const impl::window::WindowArguments& arguments,
                 const Info* hints) {
  const auto win = std::make_shared<Win>(parent, arguments);
  Comm::serve(win->core_.communicator(), win);
  win->set_hints(hints);
  win->session = Comm::of(parent)->session;
  win->handle_ = abi::any_handle(table.add(win));
  return *win;
}

void Win::free(MPI_Win& handle) {
  // A loss may have left an epoch that cannot be ended.
  if (!core_.communicator().failure.error()) core_.epochs().require_none();
  attributes.clear(handle_);
  const std::shared_ptr<Win> last_owner = table.remove(handle, "win");
  handle = MPI_WIN_NULL;
  core_.close();
}

void Win::set_hints(const Info* info) {
  if (info == nullptr) return;
  for (const WindowHint& hint : window_promises) {
    const std::optional<std::string> value = info->get(hint.key);
    if (value && hint.is_valid(*value)) hints_.set(hint.key, *value);
  }
}

Info::Entries Win::hints() const { return hints_.entries(); }

bool Win::get_attribute(int keyval, void* value, AttributeFlavour reader) const {
  const std::optional<abi::PredefinedKey> key = abi::predefined_window_key(keyval);
  if (!key) return attributes.get(keyval, value, reader);
  const auto give = [&](const auto& number) {
    const bool by_value = key->by_value || reader != AttributeFlavour::pointer;
    const MPI_Aint word = by_value ? number : reinterpret_cast<MPI_Aint>(&number);
    std::memcpy(value, &word, sizeof word);
  };
  static constexpr int model = MPI_WIN_UNIFIED;
  not_null(value, "value");
  if (key->keyval == MPI_WIN_BASE) *static_cast<void**>(value) = core_.own_part().base;
  if (key->keyval == MPI_WIN_SIZE) give(size_);
  if (key->keyval == MPI_WIN_DISP_UNIT) give(unit_);
  if (key->keyval == MPI_WIN_CREATE_FLAVOR) give(flavor_);
  if (key->keyval == MPI_WIN_MODEL) give(model);
  return true;
}

WEFT_MPI_COUNTED(MPI_Win_create, void* base, MPI_Aint size, MPI_Aint disp_unit, const Info* info,
                 Comm& comm, MPI_Win& win) {
  impl::window::WindowArguments arguments = arguments_for(Flavor::given, size, disp_unit);
  arguments.base = array_of(static_cast<std::byte*>(base), arguments.size, "base").data();
  win = Win::create(comm.require_intra(), arguments, info).handle();
}

WEFT_MPI_COUNTED(MPI_Win_allocate, MPI_Aint size, MPI_Aint disp_unit, const Info* info, Comm& comm,
                 void* baseptr, MPI_Win& win) {
  win = allocate_window(comm, arguments_for(Flavor::allocated, size, disp_unit), info, baseptr);
}

WEFT_MPI_COUNTED(MPI_Win_allocate_shared, MPI_Aint size, MPI_Aint disp_unit, const Info* info,
                 Comm& comm, void* baseptr, MPI_Win& win) {
  win = allocate_window(comm, arguments_for(Flavor::shared, size, disp_unit), info, baseptr);
}

WEFT_MPI(MPI_Win_create_dynamic, const Info* info, Comm& comm, MPI_Win& win) {
  win = Win::create(comm.require_intra(), {.flavor = Flavor::dynamic}, info).handle();
}

WEFT_MPI(MPI_Win_free, MPI_Win& win) {
  const std::shared_ptr<Win> window = Win::table.share(win, "win");
  raising_on(window, [&] { window->free(win); });
}

WEFT_MPI(MPI_Win_attach, Win& win, void* base, MPI_Aint size) {
  const std::span memory =
      array_of(static_cast<std::byte*>(base), not_negative(size, "size", MPI_ERR_SIZE), "base");
  win.core().attach(memory.data(), memory.size());
}

WEFT_MPI(MPI_Win_detach, Win& win, const void* base) {
  win.core().detach(static_cast<const std::byte*>(base));
}

/// The large-count form gives the unit as an MPI_Aint.
template <class Count>
using UnitFor = std::conditional_t<std::same_as<Count, int>, int, MPI_Aint>;

WEFT_MPI_COUNTED(MPI_Win_shared_query, Win& win, Rank rank, MPI_Aint& size,
                 UnitFor<Count>& disp_unit, void* baseptr) {
  const impl::window::Part part = win.core().shared_part(rank);
  *static_cast<void**>(not_null(baseptr, "baseptr")) = part.base;
  size = static_cast<MPI_Aint>(part.size);
  disp_unit = count_or_undefined<UnitFor<Count>>(part.unit);
}

WEFT_MPI(MPI_Win_get_group, Win& win, MPI_Group& group) {
  group = create_group(win.core().communicator().group(), win.session);
}

WEFT_MPI(MPI_Win_set_info, Win& win, const Info* info) { win.set_hints(info); }

WEFT_MPI(MPI_Win_get_info, Win& win, MPI_Info& info) { info = create_info(win.hints()); }

WEFT_MPI(MPI_Win_set_name, Win& win, std::string_view name) { win.name.set(name); }

WEFT_MPI(MPI_Win_get_name, const Win* win, char* name, int& length) {
  length = win != nullptr ? win->name.write(name)
                          : write_text("MPI_WIN_NULL", name, MPI_MAX_OBJECT_NAME, "name");
}

WEFT_MPI_ATTRIBUTES(Win, win, abi::Kind::window)

}  // namespace weft::mpi
