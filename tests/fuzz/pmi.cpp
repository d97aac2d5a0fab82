// PMI lines, as the launcher reads them from three ranks, and a launcher's map of the hosts.
#include "cli/failure.hpp"
#include "cli/launch/pmi_server.hpp"
#include "fuzz/input.hpp"
#include "process/process_mapping.hpp"

using namespace weft;

// Each line of the input starts with the digit of its rank. That alone is the rank's exit.
int LLVMFuzzerTestOneInput(const std::uint8_t* bytes, std::size_t size) {
  std::string_view text = fuzz::Input{bytes, size}.take_text();
  constexpr int processes = 1001;
  if (const auto mapping = impl::ProcessMapping::parse(text, processes)) {
    for (const int process : {0, 1, processes - 1}) {
      fuzz::require(mapping->host_of(impl::Process{process}) >= 0);
    }
  }

  const auto send = [](int rank, const std::string& line) {
    fuzz::require(rank >= 0 && rank < 3 && line.find('\n') == std::string::npos);
  };
  cli::PmiServer server{{0, 0, 1}, send, {.keeps_going = size % 2 == 0}};
  try {
    for (unsigned exited = 0; !text.empty();) {
      const std::string_view line = text.substr(0, std::min(text.find('\n'), text.size() - 1) + 1);
      text.remove_prefix(line.size());
      const int rank = static_cast<unsigned char>(line[0]) % 3;
      if ((exited >> rank & 1) != 0) continue;
      if (line.size() != 2) {
        server.receive(rank, line.substr(1));
      } else {
        exited |= 1U << rank;
        server.note_exit(rank);
      }
    }
  } catch (const cli::Failure&) {  // NOLINT(bugprone-empty-catch): it ends the job
  }
  return 0;
}
