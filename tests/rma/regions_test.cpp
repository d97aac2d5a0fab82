// Regions between two members of a node, both in this process.
#include <gtest/gtest.h>
#include <unistd.h>

#include "rma/support.hpp"
#include "support/protocols.hpp"
#include "transport/shm/mapped_memory.hpp"
#include "transport/shm/shm_transport.hpp"

namespace weft::impl::rma {
namespace {

struct Member {
  Member(SharedFile file, Process self)
      : node{std::move(file), Group::range(Process{0}, 2), self},
        protocols{std::make_unique<ShmTransport>(node, 0, false), {self, &node, true}} {
    processes().add({.key = 1, .size = 1000});
  }

  Node node;
  test::Protocols protocols;
};

struct UseCounter final : RemoteCompletionHandler {
  void on_used(Permission /*use*/, const RemoteRange& /*range*/) override { ++uses; }

  int uses = 0;
};

TEST(Regions, AReportForADroppedRegionDoesNotHoldUpItsSuccessor) {
  Member origin{SharedFile::create(), Process{0}};
  Member target{SharedFile{FileDescriptor{::dup(origin.node.file().descriptor())}}, Process{1}};
  const MappedMemory memory{target.node, 64};
  UseCounter counter;
  Exposed exposed = target.protocols.rma.expose(View::of(memory.bytes().data(), 64),
                                                {.completion_handler = &counter});
  const Data sent = pattern(64, 1);
  Outcome outcome;
  outcome.note(origin.protocols.rma.put(exposed.descriptor(), bytes_of(sent), outcome.notice()));
  ASSERT_EQ(outcome.route, Route::mapped);

  exposed = {};
  Exposed successor = target.protocols.rma.expose({});
  while (origin.protocols.poll() || target.protocols.poll()) continue;
  EXPECT_EQ(counter.uses, 0);
  EXPECT_TRUE(successor.try_withdraw());
}

}  // namespace
}  // namespace weft::impl::rma
