// Each of the profile's counters is a performance variable. A handle counts from 0 while it is
// started, and no handle disturbs another or the profile.
#include <cmath>
#include <cstring>

#include "mpi/tools/state.hpp"

namespace weft::mpi::tools {
namespace {

using impl::counter_rows;
using impl::CounterRow;

bool is_timer(const CounterRow& row) { return row.unit == CounterRow::Unit::nanoseconds; }

int class_of(const CounterRow& row) {
  if (is_timer(row)) return MPI_T_PVAR_CLASS_TIMER;
  return row.unit == CounterRow::Unit::bytes ? MPI_T_PVAR_CLASS_AGGREGATE
                                             : MPI_T_PVAR_CLASS_COUNTER;
}

std::string variable_name(const CounterRow& row) { return "weft_" + std::string{row.name}; }

/// Brings the meter's value up to date.
std::uint64_t& settled(Meter& meter) {
  if (!meter.started_at) return meter.value;
  // A time that includes another thread's open call may have been a little too high.
  const std::uint64_t now = std::max(impl::read_counters()[meter.row->total], *meter.started_at);
  meter.value += now - *meter.started_at;
  meter.started_at = now;
  return meter.value;
}

void start_meter(Meter& meter) {
  if (meter.started_at) return;
  meter.profiling = std::make_unique<impl::Profiling>();
  meter.started_at = impl::read_counters()[meter.row->total];
}

void stop_meter(Meter& meter) {
  settled(meter);
  meter.started_at.reset();
  meter.profiling.reset();
}

void reset_meter(Meter& meter) { settled(meter) = 0; }

void read_meter(Meter& meter, void* buffer) {
  require(buffer != nullptr, MPI_T_ERR_INVALID);
  const unsigned long long value = settled(meter);
  const double seconds = static_cast<double>(value) / 1e9;
  is_timer(*meter.row) ? std::memcpy(buffer, &seconds, sizeof seconds)
                       : std::memcpy(buffer, &value, sizeof value);
}

std::uint64_t value_in(const CounterRow& row, const void* buffer) {
  require(buffer != nullptr, MPI_T_ERR_INVALID);
  if (!is_timer(row)) return *static_cast<const unsigned long long*>(buffer);
  const double seconds = *static_cast<const double*>(buffer);
  require(std::isfinite(seconds) && seconds >= 0 && seconds < 1e9, MPI_T_ERR_INVALID);
  return std::llround(seconds * 1e9);
}

bool stands_for_all(MPI_T_pvar_handle handle) {
#ifdef MPI_T_PVAR_ALL_HANDLES
  return handle == MPI_T_PVAR_ALL_HANDLES;
#else
  // There it is a variable of the ABI's library, which this one cannot see.
  return reinterpret_cast<std::intptr_t>(handle) == -1;
#endif
}

void for_meters(MPI_T_pvar_session session, MPI_T_pvar_handle handle, void (&action)(Meter&)) {
  MeterSession& meters = state().sessions.at(session);
  if (!stands_for_all(handle)) return action(meters.at(handle));
  for (auto& [each, meter] : meters.all()) action(meter);
}

}  // namespace

WEFT_MPI_TOOL(MPI_T_pvar_get_num, int* number) { required(number) = counter_rows.size(); }

WEFT_MPI_TOOL(MPI_T_pvar_get_info, int index, char* name, int* name_length, int* verbosity,
              int* variable_class, MPI_Datatype* datatype, MPI_T_enum* enumeration, char* meaning,
              int* meaning_length, int* binding, int* is_read_only, int* is_continuous,
              int* is_atomic) {
  const CounterRow& row = item_at(counter_rows, index);
  give_string(variable_name(row), name, name_length);
  give(verbosity, MPI_T_VERBOSITY_USER_BASIC);
  give(variable_class, class_of(row));
  give(datatype, is_timer(row) ? MPI_DOUBLE : MPI_UNSIGNED_LONG_LONG);
  give(enumeration, MPI_T_ENUM_NULL);
  give_string(row.meaning, meaning, meaning_length);
  give(binding, MPI_T_BIND_NO_OBJECT);
  give(is_read_only, 0);
  give(is_continuous, 0);
  give(is_atomic, 1);
}

WEFT_MPI_TOOL(MPI_T_pvar_get_index, const char* name, int variable_class, int* index) {
  const std::string_view wanted{&required(name)};
  required(index) = index_where(counter_rows, [&](const CounterRow& row) {
    return variable_name(row) == wanted && class_of(row) == variable_class;
  });
}

WEFT_MPI_TOOL(MPI_T_pvar_session_create, MPI_T_pvar_session* session) {
  MPI_T_pvar_session& made = required(session);
  made = state().sessions.add({});
}

WEFT_MPI_TOOL(MPI_T_pvar_session_free, MPI_T_pvar_session* session) {
  state().sessions.free(required(session));
}

WEFT_MPI_TOOL(MPI_T_pvar_handle_alloc, MPI_T_pvar_session session, int index, void* /*object*/,
              MPI_T_pvar_handle* handle, int* count) {
  MeterSession& meters = state().sessions.at(session);
  const CounterRow& row = item_at(counter_rows, index);
  required(count) = 1;
  MPI_T_pvar_handle& made = required(handle);
  made = meters.add({&row});
}

WEFT_MPI_TOOL(MPI_T_pvar_handle_free, MPI_T_pvar_session session, MPI_T_pvar_handle* handle) {
  state().sessions.at(session).free(required(handle));
}

WEFT_MPI_TOOL(MPI_T_pvar_start, MPI_T_pvar_session session, MPI_T_pvar_handle handle) {
  for_meters(session, handle, start_meter);
}

WEFT_MPI_TOOL(MPI_T_pvar_stop, MPI_T_pvar_session session, MPI_T_pvar_handle handle) {
  for_meters(session, handle, stop_meter);
}

WEFT_MPI_TOOL(MPI_T_pvar_reset, MPI_T_pvar_session session, MPI_T_pvar_handle handle) {
  for_meters(session, handle, reset_meter);
}

WEFT_MPI_TOOL(MPI_T_pvar_read, MPI_T_pvar_session session, MPI_T_pvar_handle handle, void* buffer) {
  read_meter(state().sessions.at(session).at(handle), buffer);
}

WEFT_MPI_TOOL(MPI_T_pvar_readreset, MPI_T_pvar_session session, MPI_T_pvar_handle handle,
              void* buffer) {
  Meter& meter = state().sessions.at(session).at(handle);
  read_meter(meter, buffer);
  meter.value = 0;
}

WEFT_MPI_TOOL(MPI_T_pvar_write, MPI_T_pvar_session session, MPI_T_pvar_handle handle,
              const void* buffer) {
  Meter& meter = state().sessions.at(session).at(handle);
  settled(meter) = value_in(*meter.row, buffer);
}

}  // namespace weft::mpi::tools
