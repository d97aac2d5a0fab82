#include "mpi/tools/state.hpp"

#include "base/log.hpp"

namespace weft::mpi::tools {

// Never destroyed, since tools may call from their exit handlers.
State& state() {
  static auto& all = *new State;
  return all;
}

void give_string(std::string_view text, char* buffer, int* length) {
  if (length == nullptr) return;
  if (buffer != nullptr && *length > 0) {
    text = text.substr(0, *length - 1);
    buffer[text.copy(buffer, text.size())] = '\0';
  }
  *length = static_cast<int>(text.size()) + 1;
}

static void list_settings() try {
  state().were_settings_fixed = impl::are_settings_fixed();
  state().settings = impl::current_settings();
} catch (const Error& error) {
  impl::log_line("MPI_T_init_thread: {}", error.what());
  throw Refusal{MPI_T_ERR_CANNOT_INIT};
}

WEFT_MPI_PLAIN(int, MPI_T_init_thread, int level, int* provided) {
  return with_state([&] {
    require(level == MPI_THREAD_SINGLE || level == MPI_THREAD_FUNNELED ||
                level == MPI_THREAD_SERIALIZED || level == MPI_THREAD_MULTIPLE,
            MPI_T_ERR_INVALID);
    required(provided) = level;
    if (state().settings.empty()) list_settings();
    ++state().initializations;
  });
}

WEFT_MPI_PLAIN(int, MPI_T_finalize, void) {
  return when_initialized([] {
    if (--state().initializations != 0) return;
    state().controls.all().clear();
    state().sessions.all().clear();
  });
}

}  // namespace weft::mpi::tools
