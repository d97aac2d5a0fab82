#include "transport/ofi/fabric_card.hpp"

#include <rdma/fi_atomic.h>

#include <algorithm>
#include <array>
#include <bit>
#include <utility>
#include <vector>

#include "base/error.hpp"
#include "base/settings.hpp"
#include "transport/ofi/bad_buffer.hpp"
#include "transport/ofi/library.hpp"
#include "transport/ofi/tagged_port.hpp"

namespace weft::impl {
namespace {

/// The start of `fi_cxi_dom_ops` in fi_cxi(7), whose header is installed only with that provider.
struct CxiDomainOps {
  std::array<void (*)(), 4> others;
  int (*get_dwq_depth)(fid* domain, std::size_t* depth);
};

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

// Which of a card's atomics give exactly what Weft's operators give.

// In the order of `OperatorKind`.
constexpr std::array atomic_operations{FI_SUM, FI_PROD, FI_MIN,  FI_MAX, FI_LAND,
                                       FI_LOR, FI_LXOR, FI_BAND, FI_BOR, FI_BXOR};

struct AtomicType {
  fi_datatype type;
  std::uint8_t size;
};

AtomicType atomic_integer(std::size_t size, bool is_signed) {
  constexpr std::array plain{FI_UINT8, FI_UINT16, FI_UINT32, FI_UINT64};
  constexpr std::array with_sign{FI_INT8, FI_INT16, FI_INT32, FI_INT64};
  return {(is_signed ? with_sign : plain)[std::countr_zero(size)], static_cast<std::uint8_t>(size)};
}

// Signed and unsigned arithmetic wrap to the same bits, and differ only when they compare.
std::vector<AtomicType> integer_types_for(OperatorKind op, std::size_t size, bool is_signed) {
  if (op == OperatorKind::min || op == OperatorKind::max) return {atomic_integer(size, is_signed)};
  std::vector types{atomic_integer(size, false), atomic_integer(size, true)};
  if (op >= OperatorKind::bit_and) types.push_back(atomic_integer(1, false));
  return types;
}

// Best first. A card's minimum of reals need not let a NaN win, nor its complex product round
// alike.
std::vector<AtomicType> types_for(OperatorKind op, Element element) {
  using enum Element;
  const bool is_integer = element <= unsigned_long || element == boolean || element == byte;
  if (const std::size_t size = predefined(element).size(); is_integer && size <= 8) {
    return integer_types_for(op, size, element <= int64 || element == signed_long);
  }
  const bool is_sum = op == OperatorKind::sum;
  const bool is_arithmetic = is_sum || op == OperatorKind::prod;
  if (element == float32 ? is_arithmetic : element == complex_float32 && is_sum) {
    return {{FI_FLOAT, 4}};
  }
  if (element == float64 ? is_arithmetic : element == complex_float64 && is_sum) {
    return {{FI_DOUBLE, 8}};
  }
  return {};
}

CardAtomic choose_atomic(fid_ep* endpoint, std::size_t op, Element element, bool allows_reals) {
  for (const auto [type, size] : types_for(static_cast<OperatorKind>(op), element)) {
    const bool is_real = type == FI_FLOAT || type == FI_DOUBLE;
    std::size_t count = 0;
    if ((is_real && !allows_reals) ||
        ::fi_atomicvalid(endpoint, type, atomic_operations[op], &count) != 0 || count == 0) {
      continue;
    }
    const std::size_t longest = std::min<std::size_t>(count, 1 << 20) * size;
    return {
        .offload = {.is_on = true,
                    .atomics = is_real ? Atomics::in_order : Atomics::in_any_order,
                    .longest_atomic_log2 = static_cast<std::uint8_t>(std::bit_width(longest) - 1)},
        .operation = static_cast<std::uint8_t>(atomic_operations[op]),
        .type = static_cast<std::uint8_t>(type),
        .size = size};
  }
  return {};
}

}  // namespace

std::size_t share_of_cxi_slots(fid& domain, int sharers) {
  constexpr std::string_view action = "tell how many triggered operations the card holds";
  void* ops = nullptr;
  check_fabric(::fi_open_ops(&domain, "dom_ops_v6", 0, &ops, nullptr), action);
  std::size_t depth = 0;
  check_fabric(static_cast<CxiDomainOps*>(ops)->get_dwq_depth(&domain, &depth), action);
  // The provider has taken off the 8 that it keeps, even where there are fewer.
  const std::ptrdiff_t slots = std::max<std::ptrdiff_t>(static_cast<std::ptrdiff_t>(depth), 0);
  if (slots < sharers) {
    fail(Errc::setting,
         "WEFT_EXECUTOR is triggered, but this job step has {} slots for triggered operations on a "
         "card that {} contexts share; ask the scheduler for more, or unset WEFT_EXECUTOR",
         slots, sharers);
  }
  // One slot is for an operation that fires as it is queued.
  return static_cast<std::size_t>(slots / sharers) - 1;
}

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
      room_{slots_for(domain_, card.sharers),
            std::min(usual_card_counters, domain_.info().domain_attr->cntr_cnt)},
      tag_mask_{~std::uint64_t{0} >> (64 - match_support_of(card.device).bits)} {
  choose_atomics(allows_real_atomics);
  idle_counters_.reserve(usual_card_counters);
  if (card.device.provider == "sockets") helper_.emplace(domain_, 1, nullptr);
  addresses_.emplace(self_, address_of(endpoint_));
  local_address_ = address_of(helper_ ? *helper_ : endpoint_);
  fabric.launcher().publish(card_key(context), endpoint_.name());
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

CardCounter FabricCard::take_counter(std::uint32_t total) {
  // Providers keep a counter in 32 bits, and some compare it as signed.
  constexpr std::uint64_t limit = (1U << 31) - 1;
  const auto open = [this] {
    fi_cntr_attr attributes{.events = FI_CNTR_EVENTS_COMP, .wait_obj = FI_WAIT_NONE};
    return open_owned<fid_cntr>("open a counter for a triggered collective", [&](fid_cntr** made) {
      return ::fi_cntr_open(domain_.get(), &attributes, made, nullptr);
    });
  };
  if (idle_counters_.empty()) {
    if (opened_counters_ == idle_counters_.capacity()) idle_counters_.reserve(2 * opened_counters_);
    // Counters start near the limit, so that every job replaces some, and not only long jobs.
    CardCounter fresh{open(), limit - 100};
    check_fabric(::fi_cntr_set(fresh.counter.get(), fresh.base), "set a counter");
    idle_counters_.push_back(std::move(fresh));
    ++opened_counters_;
  }
  if (CardCounter& next = idle_counters_.back(); next.base + total > limit) {
    next.worn = std::exchange(next.counter, open());
    next.base = 0;
  }
  CardCounter taken = std::move(idle_counters_.back());
  idle_counters_.pop_back();
  return taken;
}

void FabricCard::give_back(CardCounter counter, std::uint32_t total) {
  counter.base += total;
  counter.worn.reset();
  idle_counters_.push_back(std::move(counter));
}

void FabricCard::choose_atomics(bool allows_reals) {
  static_assert(atomic_operations.size() == atomic_operators);
  for (std::size_t op = 0; op < atomic_operators; ++op) {
    for (std::size_t element = 0; element < element_kinds; ++element) {
      atomics_[op][element] =
          choose_atomic(endpoint_.transmitter(), op, static_cast<Element>(element), allows_reals);
    }
  }
}

CardAtomic FabricCard::atomic_for(const Reduction& reduction) const {
  CardAtomic atomic;
  if (reduction.op() != nullptr) {
    const auto op = static_cast<std::size_t>(reduction.op()->kind());
    const auto element = static_cast<std::size_t>(reduction.type()->element());
    if (op < atomic_operators && element < element_kinds) atomic = atomics_[op][element];
  }
  atomic.offload.relays_sends = helper_.has_value();
  return atomic;
}

}  // namespace weft::impl
