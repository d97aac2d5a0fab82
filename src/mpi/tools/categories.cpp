// One category has the control variables, and another the performance variables.
#include <array>
#include <numeric>

#include "mpi/tools/state.hpp"

namespace weft::mpi::tools {
namespace {

struct Category {
  std::string_view name;
  std::string_view meaning;
  std::size_t controls = 0;
  std::size_t meters = 0;
};

std::array<Category, 2> categories() {
  return {{{"weft_settings", "Weft's settings.", state().settings.size(), 0},
           {"weft_profile", "The counters of Weft's profile.", 0, impl::counter_rows.size()}}};
}

Category category_at(int index) { return item_at(categories(), index); }

void list_members(std::size_t members, int room, int* indices) {
  require(room >= 0 && (indices != nullptr || room == 0), MPI_T_ERR_INVALID);
  std::iota(indices, indices + std::min<std::size_t>(members, room), 0);
}

}  // namespace

WEFT_MPI_TOOL(MPI_T_category_get_num, int* number) {
  required(number) = static_cast<int>(categories().size());
}

WEFT_MPI_TOOL(MPI_T_category_get_info, int index, char* name, int* name_length, char* meaning,
              int* meaning_length, int* controls, int* meters, int* subcategories) {
  const Category category = category_at(index);
  give_string(category.name, name, name_length);
  give_string(category.meaning, meaning, meaning_length);
  give(controls, static_cast<int>(category.controls));
  give(meters, static_cast<int>(category.meters));
  give(subcategories, 0);
}

WEFT_MPI_TOOL(MPI_T_category_get_num_events, int index, int* events) {
  category_at(index);
  required(events) = 0;
}

WEFT_MPI_TOOL(MPI_T_category_get_index, const char* name, int* index) {
  const std::string_view wanted{&required(name)};
  required(index) =
      index_where(categories(), [&](const Category& one) { return one.name == wanted; });
}

WEFT_MPI_TOOL(MPI_T_category_get_cvars, int index, int room, int* indices) {
  list_members(category_at(index).controls, room, indices);
}

WEFT_MPI_TOOL(MPI_T_category_get_pvars, int index, int room, int* indices) {
  list_members(category_at(index).meters, room, indices);
}

WEFT_MPI_TOOL(MPI_T_category_get_events, int index, int room, int* indices) {
  category_at(index);
  list_members(0, room, indices);
}

WEFT_MPI_TOOL(MPI_T_category_get_categories, int index, int room, int* indices) {
  category_at(index);
  list_members(0, room, indices);
}

WEFT_MPI_TOOL(MPI_T_category_changed, int* update_number) { required(update_number) = 0; }

}  // namespace weft::mpi::tools
