// A file's reads and writes, from the call to the pieces that storage or aggregators take.
#include "io/file.hpp"

#include "io/direct.hpp"
#include "io/peers.hpp"

namespace weft::impl::io {
namespace {

constexpr std::size_t converted_at_once = 512 << 10;

}  // namespace

void File::check(const Access& access) const {
  require(access.direction);
  if (access.memory.size == 0) return;
  if (!access.view.is_empty()) {
    static_cast<void>(access.view.extent_of(access.position, access.bytes_in_file()));
  } else if (access.direction == Direction::write) {
    fail(Errc::io, "cannot write {} bytes to {}: the view is empty", access.memory.size, path_);
  }
}

void File::stand_in(const Access& empty, Caller caller) {
  if (empty.scope == Scope::independent) return;
  attempt([&] {
    if (caller == Caller::may_leave) return abandon(*start(empty));
    run(empty);
  });
}

Bytes File::run(const Access& access) {
  if (access.scope != Scope::independent) wait_for(collective_thread_);
  return perform(access);
}

Request* File::start(Access access) {
  IoThread& thread = access.scope == Scope::independent ? independent_thread_ : collective_thread_;
  Context& context = communicator_->context();
  std::unique_lock entered{context.lock()};
  Request& request = new_request(*communicator_, Request::Kind::file);
  request.layout = access.memory.layout;
  mark_active(request);
  entered.unlock();

  const auto job = [this, &context, &request, access = std::move(access)] {
    Bytes bytes{};
    const std::exception_ptr error = attempt([&] { bytes = perform(access); });
    const auto held = context.enter();
    request.status.bytes = bytes;
    request.error = error;
    if (request.is_abandoned) keep_unseen_error(request);
    context.requests().complete(request);
    context.all().doorbell().ring_in_order();
  };
  if (attempt([&] { thread.submit(job); })) {
    // Without a thread it is done now, since other ranks may be waiting for this one.
    wait_for(thread);
    job();
  }
  return &request;
}

File::Call File::call_of(const Access& access) {
  const bool reads = access.direction == Direction::read;
  if (access.scope == Scope::ordered) return reads ? Call::ordered_read : Call::ordered_write;
  return reads ? Call::read : Call::write;
}

Bytes File::perform(const Access& access) {
  count_operation(access.memory.size);
  if (is_observing()) note_file_access(access.memory.size);
  if (access.scope != Scope::independent) log(call_of(access));
  const Offset position =
      access.scope == Scope::ordered ? take_turn(access.bytes_in_file()) : access.position;
  // Range locks would hold one piece at a time, and converted data may have several.
  std::unique_lock whole_file{words_, std::defer_lock};
  if (is_atomic_ && (has_working_locks_ != true || access.conversion)) whole_file.lock();
  return move_pieces(access, position);
}

// The last rank has heard from all, so every earlier use of the shared pointer has come first.
Offset File::take_turn(std::size_t bytes) {
  Offset up_to_own = bytes;
  run_collective(
      *communicator_,
      {.kind = Collective::scan,
       .in_place = true,
       .operands = {.output = {view_of(up_to_own)},
                    .reduction = {predefined(OperatorKind::sum), predefined(Element::uint64)}}});
  const Rank last{communicator_->size() - 1};
  Offset first = communicator_->rank() == last ? words_.advance_pointer(up_to_own) : 0;
  broadcast(*communicator_, view_of(first), last);
  return first + up_to_own - bytes;
}

/// Cuts an access into pieces as the file has them. Only converted data has more than one.
class File::Pieces {
 public:
  Pieces(const Access& access, Offset position)
      : access_{access},
        conversion_{access.conversion ? *access.conversion : none},
        position_{position},
        units_{access.view.is_empty() ? 0 : access.memory.size / conversion_.native_unit} {}

  [[nodiscard]] bool has_more() const { return done_ + current_ < units_; }
  [[nodiscard]] Bytes bytes_done() const { return Bytes{done_ * conversion_.native_unit}; }

  /// Empty after the last.
  Piece next() {
    const std::size_t unit = conversion_.file_unit;
    const std::size_t most = access_.conversion ? converted_at_once / unit : SIZE_MAX;
    current_ = std::min(units_ - done_, std::max<std::size_t>(most, 1));
    if (current_ == 0) return {access_.view};
    Piece piece{access_.view, position_ + done_ * unit, access_.memory};
    static_cast<void>(piece.view.extent_of(piece.position, current_ * unit));
    if (!access_.conversion) return piece;
    converted_ = scratch_.reserve(current_ * unit);
    if (access_.direction == Direction::write) conversion_.convert(done_, current_, converted_);
    piece.memory = View::of(converted_, current_ * unit);
    return piece;
  }

  /// The last piece has moved so many bytes.
  void finish(std::size_t bytes) {
    const std::size_t units = bytes / conversion_.file_unit;
    if (access_.conversion && access_.direction == Direction::read && units != 0) {
      conversion_.convert(done_, units, converted_);
    }
    done_ += units;
    if (units < std::exchange(current_, 0)) stop();
  }

  void stop() {
    units_ = done_;
    current_ = 0;
  }

 private:
  static inline const Conversion none{};

  const Access& access_;
  const Conversion& conversion_;
  Offset position_;
  std::size_t units_;
  std::size_t done_ = 0;
  std::size_t current_ = 0;
  Scratch scratch_;
  std::byte* converted_ = nullptr;
};

// After an error this rank still takes part, for as long as another rank has pieces.
Bytes File::move_pieces(const Access& access, Offset position) {
  const bool is_shared = access.scope != Scope::independent && !is_atomic_;
  Pieces pieces{access, position};
  std::exception_ptr first_error;
  const auto keep = [&](const std::exception_ptr& error) {
    if (!error) return;
    pieces.stop();
    if (!first_error) first_error = error;
  };
  for (bool has_more = true; has_more;) {
    std::optional<Piece> piece;
    keep(attempt([&] { piece.emplace(pieces.next()); }));
    if (!piece) piece.emplace(Piece{access.view});
    TwoPhase::Outcome outcome{.has_more = pieces.has_more()};
    if (is_shared) outcome = two_phase_->access(access.direction, *piece, pieces.has_more());
    keep(outcome.error ? outcome.error : attempt([&] {
      pieces.finish(outcome.is_served ? outcome.bytes
                                      : access_directly(storage(), access.direction, *piece));
    }));
    has_more = outcome.has_more;
  }
  if (first_error) std::rethrow_exception(first_error);
  return pieces.bytes_done();
}

}  // namespace weft::impl::io
