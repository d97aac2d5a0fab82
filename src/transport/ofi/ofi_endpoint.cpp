#include "transport/ofi/ofi_endpoint.hpp"

#include <rdma/fi_cm.h>

#include <cerrno>
#include <span>
#include <utility>

#include "base/error.hpp"

namespace weft::impl {
namespace {

using namespace std::chrono_literals;

constexpr auto nap = 200us;

}  // namespace

OfiEndpoint::OfiEndpoint(Domain& domain, int completion_batch,
                         std::function<void(int)> on_stray_error)
    : domain_{domain}, on_stray_error_{std::move(on_stray_error)}, completions_(completion_batch) {
  open_queue();
  const std::string action = "open an endpoint of " + describe(domain.device());
  fid_ep* const scalable = domain.scalable_endpoint();
  scalable != nullptr ? open_in(scalable, action) : open_alone(action);
}

void OfiEndpoint::open_alone(std::string_view action) {
  endpoint_ = open_owned<fid_ep>(action, [&](fid_ep** made) {
    return ::fi_endpoint(domain_.get(), &domain_.info(), made, nullptr);
  });
  check_fabric(::fi_ep_bind(endpoint_.get(), &domain_.addresses()->fid, 0), action);
  check_fabric(::fi_ep_bind(endpoint_.get(), &queue_->fid, FI_TRANSMIT | FI_RECV), action);
  check_fabric(::fi_enable(endpoint_.get()), action);
}

void OfiEndpoint::open_in(fid_ep* scalable, std::string_view action) {
  const int index = domain_.context();
  endpoint_ = open_owned<fid_ep>(action, [&](fid_ep** made) {
    return ::fi_tx_context(scalable, index, nullptr, made, nullptr);
  });
  receiver_ = open_owned<fid_ep>(action, [&](fid_ep** made) {
    return ::fi_rx_context(scalable, index, nullptr, made, nullptr);
  });
  check_fabric(::fi_ep_bind(endpoint_.get(), &queue_->fid, FI_TRANSMIT), action);
  check_fabric(::fi_ep_bind(receiver_.get(), &queue_->fid, FI_RECV), action);
  check_fabric(::fi_enable(endpoint_.get()), action);
  check_fabric(::fi_enable(receiver_.get()), action);
  if (index + 1 == domain_.device().contexts) check_fabric(::fi_enable(scalable), action);
}

void OfiEndpoint::open_queue() {
  const fi_info& info = domain_.info();
  fi_cq_attr attributes{
      .size = info.tx_attr->size + info.rx_attr->size,
      .format = FI_CQ_FORMAT_TAGGED,
      .wait_obj = domain_.device().signals_descriptor ? FI_WAIT_FD : FI_WAIT_NONE};
  queue_ = open_owned<fid_cq>("open a completion queue", [&](fid_cq** made) {
    if (::fi_cq_open(domain_.get(), &attributes, made, nullptr) == 0) return 0;
    attributes.wait_obj = FI_WAIT_NONE;
    return ::fi_cq_open(domain_.get(), &attributes, made, nullptr);
  });
  if (attributes.wait_obj != FI_WAIT_FD ||
      ::fi_control(&queue_->fid, FI_GETWAIT, &wait_descriptor_) != 0) {
    wait_descriptor_ = -1;
  }
}

std::string OfiEndpoint::name() const {
  std::string name(256, '\0');
  std::size_t size = name.size();
  fid_ep* const named = receiver_ ? domain_.scalable_endpoint() : endpoint_.get();
  check_fabric(::fi_getname(&named->fid, name.data(), &size), "name an endpoint");
  name.resize(size);
  return name;
}

FrameBuffer OfiEndpoint::make_buffer(std::size_t size, std::uint64_t access) {
  auto bytes = std::make_unique_for_overwrite<std::byte[]>(size);
  std::optional<Registration> registration =
      domain_.register_local({bytes.get(), size}, access, endpoint_.get());
  if (!registration) {
    fail(Errc::memory, "cannot register {} bytes with {}: is `ulimit -l` too low?", size,
         describe(domain_.device()));
  }
  return {std::move(bytes), std::move(*registration)};
}

bool OfiEndpoint::poll() {
  const ssize_t count = ::fi_cq_read(queue_.get(), completions_.data(), completions_.size());
  // When tcp cannot copy a buffer for a peer's read or write, this is the only trace here.
  if (errno == EFAULT) [[unlikely]]
    report_fault();
  if (count == -FI_EAGAIN || count == 0) return false;
  if (count == -FI_EAVAIL) {
    take_error();
  } else if (count < 0) {
    on_stray_error_(static_cast<int>(-count));
  } else {
    for (const fi_cq_tagged_entry& completion : std::span{completions_}.first(count)) {
      Operation::of(completion.op_context).on_done(completion);
    }
  }
  return true;
}

int OfiEndpoint::drain() {
  const ssize_t count = ::fi_cq_read(queue_.get(), completions_.data(), completions_.size());
  if (count >= 0 || count == -FI_EAGAIN) return 0;
  fi_cq_err_entry failure{};
  const bool has_entry = count == -FI_EAVAIL && ::fi_cq_readerr(queue_.get(), &failure, 0) > 0;
  return has_entry && failure.err != 0 ? std::abs(failure.err) : static_cast<int>(-count);
}

void OfiEndpoint::take_error() {
  fi_cq_err_entry failure{};
  if (::fi_cq_readerr(queue_.get(), &failure, 0) <= 0) return;
  const int error = std::abs(failure.err);
  if (error == EFAULT) report_fault();
  if (failure.op_context == nullptr) return on_stray_error_(error);
  Operation::of(failure.op_context).on_failed(error);
}

void OfiEndpoint::report_fault() {
  if (on_fault) on_fault();
  errno = 0;
}

std::chrono::nanoseconds OfiEndpoint::prepare_to_sleep() {
  if (wait_descriptor_ < 0) return nap;
  fid* queue = &queue_->fid;
  const int result = ::fi_trywait(domain_.fabric(), &queue, 1);
  if (result == -FI_EAGAIN) return 0ns;
  return std::exchange(has_refused_, false) || result != 0 ? nap : std::chrono::nanoseconds::max();
}

}  // namespace weft::impl
