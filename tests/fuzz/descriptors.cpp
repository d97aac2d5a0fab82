// Any bytes as a descriptor, between two processes of a node. Its owner has exposed the middle of a
// buffer, and nothing around that may change.
#include "fuzz/input.hpp"
#include "rma/access.hpp"
#include "transport/shm/shm_transport.hpp"

namespace weft::impl::rma {
namespace {

struct Side {
  Side(SharedFile file, Process self, bool shares_memory)
      : node{std::move(file), Group::range(Process{0}, 2), self},
        endpoints{std::make_unique<ShmTransport>(node, 0, shares_memory),
                  {self, &node, shares_memory}} {}

  Node node;
  EndpointTable endpoints;
  Access access{endpoints};
};

struct Ending final : Observer {
  void on_ended(const Ended& /*ended*/) override { has_come = true; }

  bool has_come = false;
};

/// The true one, with the input's bytes added to its own.
Descriptor distort(const Descriptor& real, fuzz::Input& input) {
  auto bytes = std::bit_cast<std::array<std::uint8_t, sizeof real>>(real);
  for (std::uint8_t& byte : bytes) byte += input.take<std::uint8_t>();
  return std::bit_cast<Descriptor>(bytes);
}

Started use(Access& access, const Descriptor& there, const View& here, std::size_t choice,
            const Notification& notice) {
  if (choice == 0) return access.put(there, here, notice);
  if (choice == 1) return access.get(here, there, notice);
  if (choice == 2) return access.signal(there, there.offset, 1, notice);
  Descriptor value = there;
  value.length = 8;
  return access.update(value, {.operand = 1, .atomic = {Element::uint64, OperatorKind::sum}},
                       notice);
}

void try_descriptor(fuzz::Input input) {
  processes().add({.key = 1, .size = 2});
  const bool shares_memory = input.take_below(2) == 0;
  Side origin{SharedFile::create(), Process{0}, shares_memory};
  Side owner{SharedFile{FileDescriptor{::dup(origin.node.file().descriptor())}}, Process{1},
             shares_memory};
  std::vector<char> memory(192);
  std::array<Counter, 1> counters{};
  const Exposed exposed = owner.access.expose(View::of(&memory[64], 64), {.counters = counters});

  const std::size_t choice = input.take_below(4);
  const Descriptor there = distort(exposed.descriptor(), input);
  std::vector<char> local(there.length % 4096, 1);
  Ending ending;
  const bool is_refused = fuzz::refuses([&] {
    ending.has_come = use(origin.access, there, View::of(local.data(), local.size()), choice,
                          {ending, 0, Until::applied})
                          .is_complete;
  });
  for (int polls = 0; polls < 20; ++polls) {
    origin.endpoints.poll();
    owner.endpoints.poll();
  }
  fuzz::require(is_refused || ending.has_come);
  memory.erase(memory.begin() + 64, memory.begin() + 128);
  fuzz::require(std::ranges::count(memory, 0) == 128);
}

}  // namespace
}  // namespace weft::impl::rma

int LLVMFuzzerTestOneInput(const std::uint8_t* bytes, std::size_t size) {
  weft::impl::rma::try_descriptor({bytes, size});
  return 0;
}
