// Making and ending a window, and changing its memory.
#include <algorithm>

#include "base/settings.hpp"
#include "comm/calls/collectives.hpp"
#include "comm/collective_state.hpp"
#include "comm/construction.hpp"
#include "comm/gathering.hpp"
#include "comm/job.hpp"
#include "comm/job_state.hpp"
#include "rma/access.hpp"
#include "rma/heap.hpp"
#include "transport/shm/mapped_memory.hpp"
#include "window/am_fallback.hpp"
#include "window/fallback_operations.hpp"
#include "window/fault.hpp"

namespace weft::impl::window {

/// What a rank tells the others first.
struct PartArguments {
  std::uint64_t size;
  std::uint64_t unit;
  std::uint64_t alignment;
  std::uint64_t allows_gaps;
  /// Where given memory lies in its node's file, or 0.
  FileOffset home;
  RemoteAddress address;
  /// Where its `Controls` lie in that file, or 0 if it has failed to make them.
  FileOffset controls;
  /// Rank 0's serves for the window's active messages.
  HandlerId handler;
};

/// What a rank tells the others once it has mapped and exposed its memory.
struct Report {
  rma::Descriptor descriptor;
  std::uint64_t has_failed;
};

namespace {

// More than any address space holds, and far from overflowing a sum.
constexpr std::size_t largest_segment = std::size_t{1} << 47;

FileOffset home_of(const WindowArguments& arguments) {
  if (arguments.flavor != Flavor::given || arguments.size == 0) return 0;
  return file_offset_of({arguments.base, arguments.size}).value_or(0);
}

std::int64_t offset_from_bottom(const std::byte* address) {
  return reinterpret_cast<std::intptr_t>(address);
}

}  // namespace

/// The collective steps of a new window.
class Window::Builder {
 public:
  Builder(Window& window, const WindowArguments& arguments)
      : window_{window}, communicator_{*window.communicator_}, arguments_{arguments} {}

  void build() {
    std::exception_ptr failure = exchange_arguments(find_neighbours());
    const bool fits = lay_out();
    const FileOffset offset = is_allocated() ? reserve_segment(fits) : 0;

    Report report{};
    try {
      if (failure) std::rethrow_exception(failure);
      if (!fits) fail(Errc::memory, "the window's ranks on this node ask for too much memory");
      if (is_allocated()) rma::require_available(shape_.memory_size);
      map_neighbours(offset);
      report.descriptor = open_own_memory();
    } catch (const std::exception&) {
      failure = std::current_exception();
      report.has_failed = 1;
    }
    take_reports(gather_one_each(communicator_, report), failure);
  }

 private:
  [[nodiscard]] bool is_allocated() const {
    return arguments_.flavor == Flavor::allocated || arguments_.flavor == Flavor::shared;
  }

  // A job that sends everything over the network shares memory only where the program asks to.
  Group find_neighbours() {
    std::vector<Process> processes;
    const bool shares = arguments_.flavor == Flavor::shared || !settings().is_all_network();
    for (int index = 0; index < communicator_.size(); ++index) {
      const Process process = communicator_.group()[Rank{index}];
      if (shares ? !job_state().node.contains(process) : process != own_process()) continue;
      neighbours_.emplace_back(index);
      processes.push_back(process);
    }
    if (arguments_.flavor == Flavor::shared && !is_on_one_node()) {
      refuse(Fault::sharing, "only {} of the communicator's {} ranks share memory with this one",
             neighbours_.size(), communicator_.size());
    }
    return Group{std::move(processes)};
  }

  /// Gives this rank's own failure, which the others have to hear of before it is thrown.
  std::exception_ptr exchange_arguments(Group neighbours) {
    std::exception_ptr failure;
    try {
      window_.controls_ = std::make_unique<Controls>(job_state().node, std::move(neighbours));
    } catch (const std::exception&) {
      failure = std::current_exception();
    }
    parts_ = gather_one_each(
        communicator_,
        PartArguments{arguments_.size, arguments_.unit, arguments_.alignment,
                      arguments_.allows_gaps, home_of(arguments_),
                      reinterpret_cast<RemoteAddress>(arguments_.base),
                      failure ? 0 : window_.controls_->own_offset(), new_handler_id()});
    has_gaps_ = std::ranges::all_of(parts_, &PartArguments::allows_gaps);
    return failure;
  }

  [[nodiscard]] bool is_first() const { return neighbours_.front() == communicator_.rank(); }

  FileOffset reserve_segment(bool fits) {
    const FileOffset reserved = fits && is_first() ? job_state().node.reserve(shape_.size()) : 0;
    return gather_one_each(communicator_, reserved)[neighbours_.front()];
  }

  /// Says whether the neighbours' memory could fit in an address space.
  bool lay_out() {
    if (!is_allocated()) return true;
    for (const Rank rank : neighbours_) {
      const PartArguments& part = parts_[rank];
      if (std::max({part.size, part.alignment, shape_.memory_size}) > largest_segment) return false;
      // Long parts get pages of their own, which then lie near the rank that touches them first.
      const std::size_t natural = part.size >= region_alignment ? region_alignment : line_pair;
      const std::size_t alignment = std::max(part.alignment, natural);
      starts_.push_back(round_up(shape_.memory_size, has_gaps_ ? alignment : 1));
      shape_.memory_size = starts_.back() + part.size;
      shape_.alignment = std::max(shape_.alignment, part.alignment);
    }
    return shape_.size() <= largest_segment;
  }

  void map_neighbours(FileOffset offset) try {
    if (is_allocated()) {
      window_.segment_ = std::make_unique<Segment>(job_state().node, shape_, offset, is_first());
    }
    for (int local_rank = 0; std::cmp_less(local_rank, neighbours_.size()); ++local_rank) {
      const Rank rank = neighbours_[local_rank];
      if (parts_[rank].controls == 0) fail(Errc::memory, "rank {} cannot map the window", rank);
      window_.controls_->add(parts_[rank].controls);
      Target& target = window_.targets_[rank];
      target.local_rank = local_rank;
      target.control = &window_.controls_->control(local_rank);
      if (arguments_.flavor == Flavor::given) target.address = parts_[rank].address;
      target.is_mapped = rank == communicator_.rank() || is_mappable(parts_[rank]);
      if (is_allocated()) {
        // Where parts are in a row, programs find their neighbours' from an empty one too.
        const bool has_address = parts_[rank].size != 0 || !has_gaps_;
        target.part.base = has_address ? window_.segment_->memory() + starts_[local_rank] : nullptr;
        if (rank == communicator_.rank() && arguments_.flavor != Flavor::shared &&
            arguments_.size != 0) {
          window_.snapshot_.emplace(job_state().node.file(), offset + starts_[local_rank],
                                    std::span{target.part.base, arguments_.size});
        }
      } else if (rank == communicator_.rank()) {
        target.part.base = arguments_.base;
      } else if (parts_[rank].home != 0) {
        target.part.base = map_given(parts_[rank]);
      }
    }
  } catch (const Error& error) {
    throw Error{Errc::memory, error.what()};  // whichever limit of the system it was
  }

  [[nodiscard]] bool is_mappable(const PartArguments& part) const {
    return is_allocated() || part.home != 0 ||
           (arguments_.flavor == Flavor::given && part.size == 0);
  }

  std::byte* map_given(const PartArguments& part) {
    return window_.mappings_.emplace_back(job_state().node.spans().share(part.home, part.size))
        .get();
  }

  [[nodiscard]] bool is_on_one_node() const {
    return std::cmp_equal(neighbours_.size(), communicator_.size());
  }

  /// All ranks agree on this.
  [[nodiscard]] bool needs_fallback() const {
    const auto is_mapped = [&](const PartArguments& part) { return is_mappable(part); };
    return parts_.size() > 1 && !(is_on_one_node() && std::ranges::all_of(parts_, is_mapped));
  }

  // Batches may come as soon as this rank has reported. No transfer comes after `close`, so
  // descriptors can carry the network's key.
  rma::Descriptor open_own_memory() {
    if (!needs_fallback()) return {};
    const Target& own = window_.own();
    const auto entered = window_.context().enter();
    window_.fallback_ =
        std::make_unique<AmFallback>(communicator_, parts_[0].handler, *window_.controls_,
                                     *own.control, own.part.base, window_.regions_);
    if (arguments_.size == 0) return {};
    rma::Exposed exposed = window_.context().rma().expose(
        View::of(own.part.base, arguments_.size),
        {.registering = is_on_one_node() ? rma::Registering::never : rma::Registering::now,
         .outlives_transfers = true});
    const rma::Descriptor descriptor = exposed.descriptor();
    window_.regions_.add(0, arguments_.size, std::move(exposed));
    return descriptor;
  }

  void take_reports(const std::vector<Report>& reports, const std::exception_ptr& failure) {
    if (failure) std::rethrow_exception(failure);
    for (std::size_t rank = 0; rank < reports.size(); ++rank) {
      if (reports[rank].has_failed != 0) fail(Errc::memory, "rank {} cannot map the window", rank);
      Target& target = window_.targets_[rank];
      target.part.size = parts_[rank].size;
      target.part.unit = parts_[rank].unit;
      target.descriptor = reports[rank].descriptor;
      target.descriptor.owner = communicator_.group()[Rank{static_cast<int>(rank)}];
    }
  }

  Window& window_;
  Communicator& communicator_;
  const WindowArguments& arguments_;
  std::vector<PartArguments> parts_;
  bool has_gaps_ = false;
  std::vector<Rank>& neighbours_ = window_.neighbours_;
  /// Where each neighbour's memory starts in the segment.
  std::vector<std::size_t> starts_;
  Segment::Shape shape_;
};

Window::Window(Communicator& parent, const WindowArguments& arguments)
    : communicator_{duplicate(parent)}, flavor_{arguments.flavor}, targets_(parent.size()) {
  UpdateLock::own_mark = UpdateLock::mark_of(job_state().self);
  try {
    Builder{*this, arguments}.build();
  } catch (...) {
    drop_exposures();
    throw;
  }
}

Window::~Window() { drop_exposures(); }

void Window::await(Condition done, const char* what, Rank peer) const {
  const Group& group = communicator_->group();
  const auto holdup = [&] {
    const auto entered = context().enter();
    if (!context().is_quiet()) return Holdup::none();
    return Holdup{peer == no_rank ? Holdup::unknown : int{group[peer]}};
  };
  const auto describe = [&] {
    const auto loss = peer == no_rank ? communicator_->failure.error() : loss_of(group[peer]);
    if (loss) std::rethrow_exception(loss);
    return WaitDescription{peer == no_rank ? what : fmt::format("rank {} {}", group[peer], what),
                           communicator_->collective_state().log->key()};
  };
  context().wait_until(done, Described{describe, holdup});
}

void Window::barrier() { impl::barrier(*communicator_); }

void Window::close() {
  std::exception_ptr error;
  try {
    error = settle_all(*this, FlushScope::remote);
    barrier();
  } catch (const Error&) {
    if (!communicator_->failure.error()) throw;
    error = std::current_exception();
    if (fallback_) fallback_->abandon();
  }
  if (fallback_) context().wait_until([&] { return fallback_->is_quiet(); });
  drop_exposures();
  if (error) std::rethrow_exception(error);
}

void Window::drop_exposures() {
  const auto entered = context().enter();
  fallback_.reset();
  regions_ = {};
}

void Window::refuse_rank(Rank rank) const {
  fail(Errc::rank, "rank {} is not among the {} ranks of the window", rank, targets_.size());
}

Part Window::shared_part(Rank rank) const {
  if (flavor_ == Flavor::dynamic) refuse(Fault::flavor, "a dynamic window shares no memory");
  if (rank == no_rank) {
    const auto first =
        std::ranges::find_if(targets_, [](const Target& target) { return target.part.size != 0; });
    rank = Rank{first != targets_.end() ? static_cast<int>(first - targets_.begin()) : 0};
  }
  check_rank(rank);
  const Target& target = targets_[rank];
  return target.is_mapped ? target.part : Part{.unit = target.part.unit};
}

void Window::require_dynamic() const {
  if (flavor_ != Flavor::dynamic) refuse(Fault::flavor, "the window is not a dynamic one");
}

void Window::attach(std::byte* base, std::size_t size) {
  require_dynamic();
  const auto entered = context().enter();
  rma::Exposed exposed;
  if (fallback_ && size != 0) exposed = context().rma().expose(View::of(base, size));
  regions_.add(offset_from_bottom(base), size, std::move(exposed));
}

void Window::detach(const std::byte* base) {
  require_dynamic();
  rma::Exposed exposed;
  {
    const auto entered = context().enter();
    exposed = regions_.remove(offset_from_bottom(base));
  }
  context().wait_until([&] {
    const auto entered = context().enter();
    return exposed.try_withdraw();
  });
}

}  // namespace weft::impl::window
