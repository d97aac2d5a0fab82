// Each setting is a control variable, and the words of a choice are its enumeration. A setting can
// be written until Weft starts.
#include <cstring>

#include "base/text.hpp"
#include "mpi/tools/state.hpp"

namespace weft::mpi::tools {
namespace {

using impl::SettingRow;
using SettingKind = SettingRow::Kind;

/// With its terminator. It has room for any path.
constexpr int longest_text = 4096;

MPI_Datatype datatype_of(const SettingRow& row) {
  if (row.kind == SettingKind::text) return MPI_CHAR;
  return row.kind == SettingKind::size ? MPI_UNSIGNED_LONG_LONG : MPI_INT;
}

int scope_of(const SettingRow& row) {
  if (state().were_settings_fixed) return MPI_T_SCOPE_READONLY;
  // Ranks also compare whether these are set, or what they mean.
  const bool is_compared = row.name == "WEFT_ALGORITHM" || row.name == "WEFT_TUNING";
  if (row.name == "WEFT_TRACE" || row.name == "WEFT_PROFILE") return MPI_T_SCOPE_ALL;
  return is_compared || !row.shared_value.empty() ? MPI_T_SCOPE_ALL_EQ : MPI_T_SCOPE_LOCAL;
}

MPI_T_enum enumeration_of(int index) {
  const bool has_one = state().settings[index].kind == SettingKind::choice;
  return has_one ? reinterpret_cast<MPI_T_enum>(std::intptr_t{index} + 1) : MPI_T_ENUM_NULL;
}

const SettingRow& setting_with(MPI_T_enum enumeration) {
  const std::uintptr_t index = reinterpret_cast<std::uintptr_t>(enumeration) - 1;
  const std::vector<SettingRow>& rows = state().settings;
  require(index < rows.size() && rows[index].kind == SettingKind::choice, MPI_T_ERR_INVALID_HANDLE);
  return rows[index];
}

template <class Number>
void store_number(void* buffer, Number number) {
  std::memcpy(buffer, &number, sizeof number);
}

template <class Number>
Number load_number(const void* buffer) {
  Number number{};
  std::memcpy(&number, buffer, sizeof number);
  return number;
}

void store_value(const SettingRow& row, void* buffer) {
  switch (row.kind) {
    case SettingKind::choice:
      return store_number(buffer, static_cast<int>(std::ranges::find(row.choices, row.value) -
                                                   row.choices.begin()));
    case SettingKind::integer:
      return store_number(buffer, impl::parse_integer<int>(row.value).value_or(0));
    case SettingKind::size:
      return store_number<unsigned long long>(buffer, impl::parse_size(row.value).value_or(0));
    case SettingKind::text:
      int length = longest_text;
      return give_string(row.value, static_cast<char*>(buffer), &length);
  }
}

std::string spell_value(const SettingRow& row, const void* buffer) {
  if (row.kind == SettingKind::size) return std::to_string(load_number<unsigned long long>(buffer));
  if (row.kind == SettingKind::text) {
    const auto* const text = static_cast<const char*>(buffer);
    const std::size_t length = ::strnlen(text, longest_text);
    require(length != 0 && length < longest_text, MPI_T_ERR_INVALID);
    return {text, length};
  }
  const int number = load_number<int>(buffer);
  if (row.kind == SettingKind::integer) return std::to_string(number);
  require(number >= 0 && number < std::ssize(row.choices), MPI_T_ERR_INVALID);
  return row.choices[number];
}

}  // namespace

WEFT_MPI_TOOL(MPI_T_enum_get_info, MPI_T_enum enumeration, int* items, char* name,
              int* name_length) {
  const SettingRow& row = setting_with(enumeration);
  give(items, static_cast<int>(row.choices.size()));
  give_string(row.name, name, name_length);
}

WEFT_MPI_TOOL(MPI_T_enum_get_item, MPI_T_enum enumeration, int index, int* value, char* name,
              int* name_length) {
  give_string(item_at(setting_with(enumeration).choices, index), name, name_length);
  give(value, index);
}

WEFT_MPI_TOOL(MPI_T_cvar_get_num, int* number) {
  required(number) = static_cast<int>(state().settings.size());
}

WEFT_MPI_TOOL(MPI_T_cvar_get_info, int index, char* name, int* name_length, int* verbosity,
              MPI_Datatype* datatype, MPI_T_enum* enumeration, char* meaning, int* meaning_length,
              int* binding, int* scope) {
  const SettingRow& row = item_at(state().settings, index);
  give_string(row.name, name, name_length);
  give(verbosity, MPI_T_VERBOSITY_USER_BASIC);
  give(datatype, datatype_of(row));
  give(enumeration, enumeration_of(index));
  give_string(row.meaning, meaning, meaning_length);
  give(binding, MPI_T_BIND_NO_OBJECT);
  give(scope, scope_of(row));
}

WEFT_MPI_TOOL(MPI_T_cvar_get_index, const char* name, int* index) {
  const std::string_view wanted{&required(name)};
  required(index) =
      index_where(state().settings, [&](const SettingRow& row) { return row.name == wanted; });
}

WEFT_MPI_TOOL(MPI_T_cvar_handle_alloc, int index, void* /*object*/, MPI_T_cvar_handle* handle,
              int* count) {
  const SettingRow& row = item_at(state().settings, index);
  required(count) = row.kind == SettingKind::text ? longest_text : 1;
  MPI_T_cvar_handle& made = required(handle);
  made = state().controls.add(index);
}

WEFT_MPI_TOOL(MPI_T_cvar_handle_free, MPI_T_cvar_handle* handle) {
  state().controls.free(required(handle));
}

WEFT_MPI_TOOL(MPI_T_cvar_read, MPI_T_cvar_handle handle, void* buffer) {
  const int index = state().controls.at(handle);
  require(buffer != nullptr, MPI_T_ERR_INVALID);
  store_value(impl::current_settings().at(index), buffer);
}

WEFT_MPI_TOOL(MPI_T_cvar_write, MPI_T_cvar_handle handle, const void* buffer) {
  const SettingRow& row = state().settings.at(state().controls.at(handle));
  require(buffer != nullptr, MPI_T_ERR_INVALID);
  require(!impl::are_settings_fixed() && impl::override_setting(row.name, spell_value(row, buffer)),
          MPI_T_ERR_CVAR_SET_NEVER);
}

}  // namespace weft::mpi::tools
