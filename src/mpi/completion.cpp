// Every form of wait, test and get_status. Those that are given constant handles only look at the
// requests; the others finish them.
#include <algorithm>
#include <ranges>

#include "base/rotation.hpp"
#include "comm/calls/wait_reasons.hpp"
#include "comm/job.hpp"
#include "mpi/entry.hpp"
#include "mpi/errhandler.hpp"
#include "mpi/request.hpp"

namespace weft::mpi {
namespace {

[[gnu::always_inline]] inline void conclude(const Request& request, MPI_Request& handle,
                                            StatusOut status) {
  request.finish(handle, status);
}

void conclude(const Request& request, const MPI_Request&, StatusOut status) {
  request.inspect(status);
}

/// Concludes several requests. If any fails, each status gets its request's error code.
class Outcomes {
 public:
  Outcomes(MPI_Status* statuses, std::size_t most)
      : statuses_{most == 0 ? MPI_STATUSES_IGNORE : statuses, "statuses"} {}

  template <class Handle>
  [[gnu::always_inline]] void add(const Request& request, Handle& handle, std::size_t index) {
    try {
      conclude(request, handle, statuses_[count_]);
      if (first_failure_) statuses_[count_].set_error(MPI_SUCCESS);
    } catch (const std::exception&) {
      note_failure(index);
    }
    ++count_;
  }

  /// For a request that has succeeded, and is finished.
  [[gnu::always_inline]] void add(const Status& status) {
    statuses_[count_].set(status);
    if (first_failure_) statuses_[count_].set_error(MPI_SUCCESS);
    ++count_;
  }

  [[nodiscard]] std::size_t count() const { return count_; }

  void raise_any_failure() const {
    if (first_failure_) std::rethrow_exception(first_failure_);
  }

 private:
  [[gnu::cold]] void note_failure(std::size_t index) {
    const Failure failure = current_failure();
    const std::string text = fmt::format("request {}: {}", index, failure.what());
    statuses_[count_].set_error(failure.is_verbatim ? failure.code
                                                    : code_with_text(failure.code, text));
    if (first_failure_) return;
    for (std::size_t earlier = 0; earlier < count_; ++earlier) {
      statuses_[earlier].set_error(MPI_SUCCESS);
    }
    Failure in_status{MPI_ERR_IN_STATUS, text, failure.target};
    in_status.is_verbatim = true;
    first_failure_ = std::make_exception_ptr(in_status);
  }

  StatusOut statuses_;
  std::size_t count_ = 0;
  std::exception_ptr first_failure_;
};

template <class Handle>
std::span<Handle> requests_of(Handle* requests, int count) {
  return array_of(requests, not_negative(count, "count"), "requests");
}

using Handles = std::span<const MPI_Request>;

bool is_active(MPI_Request handle) {
  return handle != MPI_REQUEST_NULL && Request{handle}.is_active();
}

bool is_ready(MPI_Request handle) {
  if (handle == MPI_REQUEST_NULL) return false;
  const Request request{handle};
  return request.is_active() && request.is_complete();
}

bool has_active(Handles handles) {
  bool found = false;
  for (const MPI_Request handle : handles) found |= is_active(handle);  // checks them all
  return found;
}

bool has_ready(Handles handles) { return std::ranges::any_of(handles, is_ready); }

/// Where to wait for these: in the context of the first that is under way, if that has one.
impl::Context* context_for(Handles handles) {
  for (const MPI_Request handle : handles) {
    const Request request{handle};
    if (request.is_complete()) continue;
    return request.core() != nullptr ? &impl::context_of(*request.core()) : nullptr;
  }
  return nullptr;
}

void poll_for(Handles handles) {
  impl::Context* const context = context_for(handles);
  context != nullptr ? impl::poll(*context) : impl::poll();
}

/// The short path of a test of an array, which programs repeat millions of times: true if all its
/// requests are under way, and a poll finds nothing to do.
[[gnu::always_inline]] inline bool stays_open(Handles handles) {
  const impl::Request* first = nullptr;
  for (const MPI_Request handle : handles | std::views::reverse) {
    const abi::HandleBits bits = abi::bits_of(handle);
    if (abi::is_from(abi::Origin::core, abi::Kind::request, bits)) [[likely]] {
      first = impl::find_open_request(impl::RequestId{abi::payload_of(bits)});
      if (first == nullptr) return false;
    } else if (handle != MPI_REQUEST_NULL) {
      return false;
    }
  }
  return first != nullptr && first->observer == nullptr && impl::count_losses() == 0 &&
         !impl::poll(impl::context_of(*first));
}

/// Whether `done`, if need be after moving work along once.
bool test(Handles handles, impl::Condition done) {
  if (done()) return true;
  poll_for(handles);
  return done();
}

bool wait(Handles handles, impl::Condition done) {
  impl::Context* const context = context_for(handles);
  const auto core_of = [](MPI_Request handle) {
    return is_active(handle) ? Request{handle}.core() : nullptr;
  };
  const impl::Described awaited{[] { return impl::WaitDescription{}; },
                                [&] { return impl::holdup_of_any(handles, core_of); }};
  context != nullptr ? context->wait_until(done, awaited) : impl::wait_until(done);
  return true;
}

using WaitPolicy = bool (&)(Handles, impl::Condition);

template <class Handle>
void test_one(Handle& handle, int& flag, StatusOut status) {
  const Request request{handle};
  flag = test({&handle, 1}, [&] { return request.is_complete(); });
  if (flag) conclude(request, handle, status);
}

/// The short path of a wait for all.
[[gnu::always_inline]] inline bool try_finish(impl::Finisher& finisher, MPI_Request& handle,
                                              Status& status) {
  if (handle != abi::completed_request()) {
    impl::Request* const core = find_core_request(abi::Kind::request, abi::bits_of(handle));
    if (core == nullptr || !finisher.try_finish(*core, status)) return false;
  }
  handle = MPI_REQUEST_NULL;
  return true;
}

bool try_finish(impl::Finisher& /*finisher*/, const MPI_Request& /*handle*/, Status& /*status*/) {
  return false;
}

template <class Handle>
void await_all(std::span<Handle> handles, MPI_Status* statuses) {
  Outcomes outcomes{statuses, handles.size()};
  impl::Turns::of_this_thread().forget(handles);
  impl::Finisher finisher;
  for (std::size_t i = 0; i < handles.size(); ++i) {
    if (Status status; try_finish(finisher, handles[i], status)) {
      outcomes.add(status);
      continue;
    }
    finisher.leave();
    const Request request{handles[i]};
    request.wait();
    outcomes.add(request, handles[i], i);
  }
  finisher.leave();
  outcomes.raise_any_failure();
}

template <class Handle>
void test_all(std::span<Handle> handles, int& flag, MPI_Status* statuses) {
  const auto is_complete = [](MPI_Request handle) { return Request{handle}.is_complete(); };
  const auto first_open = std::ranges::find_if_not(handles, is_complete);
  const Handles rest{first_open, handles.end()};
  if (!rest.empty()) poll_for(rest);
  flag = std::ranges::all_of(rest, is_complete);
  if (flag) await_all(handles, statuses);
}

template <class Handle>
void await_any(WaitPolicy patience, std::span<Handle> handles, int& index, int& flag,
               StatusOut status) {
  index = MPI_UNDEFINED;
  flag = 1;
  std::optional<std::size_t> found;
  const auto finds = [&] {
    if (!found) found = impl::next_ready(handles, is_ready, is_active);
    return found.has_value();
  };
  if (!finds()) {
    if (std::ranges::none_of(handles, is_active)) return status.set_empty();
    flag = patience(handles, finds);
  }
  if (!found) return;
  index = static_cast<int>(*found);
  conclude(Request{handles[index]}, handles[index], status);
}

template <class Handle>
void test_any(std::span<Handle> handles, int& index, int& flag, StatusOut status) {
  if (!stays_open(handles)) return await_any(test, handles, index, flag, status);
  index = MPI_UNDEFINED;
  flag = 0;
}

/// Where a wait or a test for some of `count` requests puts its results.
struct SomeOut {
  SomeOut(int count, int* indices, MPI_Status* statuses)
      : ready{array_of(indices, not_negative(count, "count"), "indices")},
        outcomes{statuses, ready.size()} {}

  std::span<int> ready;
  Outcomes outcomes;
};

template <class Handle>
void await_some(WaitPolicy patience, std::span<Handle> handles, int& outcount, SomeOut out) {
  auto& [ready, outcomes] = out;
  outcount = MPI_UNDEFINED;
  impl::Turns::of_this_thread().forget(handles);
  if (!has_active(handles)) return;
  poll_for(handles);  // even if one is ready, so that a busy request cannot starve the others
  patience(handles, [&] { return has_ready(handles); });
  for (std::size_t i = 0; i < handles.size(); ++i) {
    if (!is_ready(handles[i])) continue;
    ready[outcomes.count()] = static_cast<int>(i);
    outcomes.add(Request{handles[i]}, handles[i], i);
  }
  outcount = static_cast<int>(outcomes.count());
  outcomes.raise_any_failure();
}

template <class Handle>
void test_some(std::span<Handle> handles, int& outcount, SomeOut out) {
  if (!stays_open(handles)) return await_some(test, handles, outcount, std::move(out));
  outcount = 0;
}

}  // namespace

WEFT_MPI(MPI_Wait, MPI_Request& request, StatusOut status) {
  const Request checked{request};
  checked.wait();
  checked.finish(request, status);
}

WEFT_MPI(MPI_Test, MPI_Request& request, int& flag, StatusOut status) {
  test_one(request, flag, status);
}

WEFT_MPI(MPI_Request_get_status, const MPI_Request request, int& flag, StatusOut status) {
  test_one(request, flag, status);
}

WEFT_MPI(MPI_Waitall, int count, MPI_Request* requests, MPI_Status* statuses) {
  await_all(requests_of(requests, count), statuses);
}

WEFT_MPI(MPI_Testall, int count, MPI_Request* requests, int& flag, MPI_Status* statuses) {
  test_all(requests_of(requests, count), flag, statuses);
}

WEFT_MPI(MPI_Request_get_status_all, int count, const MPI_Request* requests, int& flag,
         MPI_Status* statuses) {
  test_all(requests_of(requests, count), flag, statuses);
}

WEFT_MPI(MPI_Waitany, int count, MPI_Request* requests, int& index, StatusOut status) {
  int flag = 0;
  await_any(wait, requests_of(requests, count), index, flag, status);
}

WEFT_MPI(MPI_Testany, int count, MPI_Request* requests, int& index, int& flag, StatusOut status) {
  test_any(requests_of(requests, count), index, flag, status);
}

WEFT_MPI(MPI_Request_get_status_any, int count, const MPI_Request* requests, int& index, int& flag,
         StatusOut status) {
  test_any(requests_of(requests, count), index, flag, status);
}

WEFT_MPI(MPI_Waitsome, int count, MPI_Request* requests, int& outcount, int* indices,
         MPI_Status* statuses) {
  await_some(wait, requests_of(requests, count), outcount, {count, indices, statuses});
}

WEFT_MPI(MPI_Testsome, int count, MPI_Request* requests, int& outcount, int* indices,
         MPI_Status* statuses) {
  test_some(requests_of(requests, count), outcount, {count, indices, statuses});
}

WEFT_MPI(MPI_Request_get_status_some, int count, const MPI_Request* requests, int& outcount,
         int* indices, MPI_Status* statuses) {
  test_some(requests_of(requests, count), outcount, {count, indices, statuses});
}

}  // namespace weft::mpi
