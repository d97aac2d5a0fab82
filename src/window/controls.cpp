#include "window/controls.hpp"

#include <algorithm>

#include "process/process_table.hpp"
#include "transport/shm/mapped_memory.hpp"

namespace weft::impl::window {

Controls::Controls(Node& node, Group members)
    : node_{node},
      members_{std::move(members)},
      doorbells_{node, members_},
      own_{pool_allocate_unregistered(block_size(), alignof(Control))},
      own_offset_{file_offset_of({own_.get(), block_size()}).value_or(0)} {
  std::fill_n(own_.get(), block_size(), std::byte{});
}

// After a loss the window has ended with no barrier, so a survivor may still take the lock.
Controls::~Controls() {
  if (loss_among(members_)) std::ignore = own_.release();
}

void Controls::add(FileOffset offset) {
  // A race detector follows only the address at which the owner has zeroed its own.
  blocks_.push_back(offset == own_offset_ ? std::shared_ptr<std::byte>{own_.get(), [](auto*) {}}
                                          : node_.spans().share(offset, block_size()));
}

}  // namespace weft::impl::window
