#include "transport/ofi/fabric_card.hpp"

#include <algorithm>

#include "base/error.hpp"
#include "base/settings.hpp"
#include "transport/ofi/bad_buffer.hpp"
#include "transport/ofi/card_slots.hpp"
#include "transport/ofi/layout_choice.hpp"

namespace weft::impl {
namespace {

using namespace std::chrono_literals;

// `sockets` has room for about 500 operations that have fired.
constexpr std::size_t sockets_slots = 448;
constexpr std::size_t usual_card_counters = 256;

std::string card_key(int context) { return fmt::format("card{}", context); }

std::size_t slots_for(const Domain& domain, int sharers) {
  const std::size_t share = domain.device().provider == "cxi"
                                ? share_of_cxi_slots(domain.get()->fid, sharers)
                                : sockets_slots;
  return std::min(share, static_cast<std::size_t>(settings().queue_credits));
}

class FabricPinning final : public Pinning {
 public:
  FabricPinning(std::byte* start, Registration registration)
      : start_{start}, registration_{std::move(registration)} {}

  [[nodiscard]] CardAddress start() const override {
    return {start_, registration_.descriptor(), registration_.where()};
  }

 private:
  std::byte* start_;
  Registration registration_;
};

}  // namespace

SharedCard agree_on_card(const Fabric& fabric) {
  std::optional<Device> device = with_deferred_work(fabric.device());
  if (!device) {
    fail(Errc::setting,
         "WEFT_EXECUTOR is triggered, but {} has no deferred work. Only the providers cxi and "
         "sockets have it; choose one with FI_PROVIDER, or set WEFT_EXECUTOR=threads",
         describe(fabric.device()));
  }
  return {std::move(*device), fabric.count_ranks_on_device() * fabric.contexts()};
}

FabricCard::FabricCard(Fabric& fabric, const SharedCard& card, int context,
                       bool allows_real_atomics)
    : fabric_{fabric},
      context_{context},
      self_{fabric.launcher().self()},
      domain_{std::make_shared<OpenDevice>(card.device, fabric.launcher().size()), 0},
      endpoint_{domain_, fabric.options().completion_batch, nullptr},
      atomics_{endpoint_.transmitter(), allows_real_atomics},
      room_{slots_for(domain_, card.sharers),
            std::min(usual_card_counters, domain_.info().domain_attr->cntr_cnt)},
      tag_mask_{~std::uint64_t{0} >> (64 - match_support_of(card.device).bits)},
      counters_{domain_, usual_card_counters} {
  if (card.device.provider == "sockets") helper_.emplace(domain_, 1, nullptr);
  addresses_.emplace(self_, address_of(endpoint_));
  local_address_ = address_of(helper_ ? *helper_ : endpoint_);
  fabric.launcher().publish(card_key(context), endpoint_.name());
}

CardAtomic FabricCard::atomic_for(const Reduction& reduction) const {
  CardAtomic atomic = atomics_.find(reduction);
  atomic.offload.relays_sends = helper_.has_value();
  return atomic;
}

fi_addr_t FabricCard::address_of(const OfiEndpoint& own) {
  const std::optional<fi_addr_t> address = domain_.add_address(own.name());
  if (!address) fail(Errc::system, "{} cannot address itself", describe(domain_.device()));
  return *address;
}

fi_addr_t FabricCard::address_of(Process peer) {
  if (const auto known = addresses_.find(peer); known != addresses_.end()) return known->second;
  if (fabric_.is_leaving()) fail(Errc::unsupported, "this process is leaving its job");
  const std::optional<fi_addr_t> address =
      domain_.add_address(fabric_.launcher().lookup(peer, card_key(context_)));
  if (!address) fail(Errc::system, "{} cannot address rank {}", describe(domain_.device()), peer);
  return addresses_.emplace(peer, *address).first->second;
}

std::unique_ptr<Pinning> FabricCard::pin(std::span<std::byte> memory, Use use) {
  require_open();
  const std::uint64_t access =
      FI_SEND | FI_WRITE | (use == Use::target ? FI_RECV | FI_REMOTE_WRITE : 0);
  const Direction copy = use == Use::target ? Direction::write : Direction::read;
  if (!looks_usable(memory, copy)) {
    if (const auto fault = MemoryMap{}.find_fault(memory, copy)) fail(Errc::buffer, "{}", *fault);
  }
  std::optional<Registration> registration =
      domain_.register_memory(memory, access, endpoint_.transmitter());
  if (!registration) {
    fail(Errc::memory, "cannot register {} bytes with {}: is `ulimit -l` too low?", memory.size(),
         describe(domain_.device()));
  }
  return std::make_unique<FabricPinning>(memory.data(), std::move(*registration));
}

std::unique_ptr<Batch> FabricCard::make_batch() { return std::make_unique<DeferredBatch>(*this); }

void FabricCard::require_open() const {
  if (failure_) std::rethrow_exception(failure_);
}

void FabricCard::check() {
  require_open();
  if (const int error = endpoint_.drain(); error != 0) fail_with(error);
  if (const int error = helper_ ? helper_->drain() : 0; error != 0) fail_with(error);
  const auto now = std::chrono::steady_clock::now();
  if (now < next_round_) return;
  next_round_ = now + 10ms;
  for (DeferredBatch& batch : running_) {
    batch.check_counters();
    batch.wake();
  }
}

void FabricCard::fail_with(int error) {
  const bool is_truncated = error == FI_ETRUNC;
  std::exception_ptr cause = is_truncated ? nullptr : await_loss();
  if (!cause) {
    cause = std::make_exception_ptr(
        Error{is_truncated ? Errc::truncated : Errc::system,
              fmt::format("an operation of a triggered collective has failed on {}: {}",
                          describe(domain_.device()),
                          is_truncated ? "a rank has sent more than this one has room for"
                                       : describe_fabric_error(error))});
  }
  shut(cause);
  std::rethrow_exception(cause);
}

void FabricCard::shut(std::exception_ptr cause) noexcept {
  if (failure_) return;
  failure_ = std::move(cause);
  endpoint_.close();
  if (helper_) helper_->close();
}

Card::Activity FabricCard::activity() const {
  Activity all{.ended = ended_};
  if (failure_) return all;
  for (const DeferredBatch& batch : running_) {
    const Activity one = batch.activity();
    all.is_quiet &= one.is_quiet;
    all.ended += one.ended;
  }
  return all;
}

}  // namespace weft::impl
