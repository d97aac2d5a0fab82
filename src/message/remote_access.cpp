// Lends the messenger's links and polls to remote memory.
#include "message/messenger.hpp"
#include "remote/access.hpp"

namespace weft::impl {

remote::Access& Messenger::remote() {
  if (!remote_) [[unlikely]] {
    remote::LinkSource& links = *this;
    remote_ =
        std::make_unique<remote::Access>(*transport_, links, options_.job_size, options_.site);
    for (const Loss& loss : list_losses()) {
      if (peers_[loss.process].is_lost) remote_->lose(loss.process);
    }
  }
  return *remote_;
}

Link& Messenger::link_with(Process peer) { return link_to(peers_[peer]); }

bool Messenger::poll_remote() { return remote_->poll(); }

}  // namespace weft::impl
