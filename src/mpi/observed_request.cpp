// A request for which the bindings of another language have work to do as it starts and ends.
#include <mutex>
#include <vector>

#include "mpi/entry.hpp"
#include "mpi/language_hooks.hpp"
#include "mpi/request.hpp"

namespace weft::mpi {
namespace {

class ObservedRequest : public SpecialRequest {
 public:
  ObservedRequest(MPI_Request inner, std::unique_ptr<RequestObserver> observer)
      : inner_{inner}, observer_{std::move(observer)} {}

  [[nodiscard]] bool is_persistent() const override { return Request{inner_}.is_persistent(); }
  [[nodiscard]] bool is_active() const override { return Request{inner_}.is_active(); }
  [[nodiscard]] bool is_complete() const override { return Request{inner_}.is_complete(); }

  void start() override {
    observer_->before_start();
    has_told_ = false;
    Request{inner_}.start();
  }
  void cancel() override { Request{inner_}.cancel(); }
  void inspect(StatusOut status) override {
    tell_of_completion();
    Request{inner_}.inspect(status);
  }
  void finish(StatusOut status) override {
    tell_of_completion();
    Request{inner_}.finish(inner_, status);
  }

  // The observer may own the buffers of a request that is still under way.
  void free(MPI_Request handle) override {
    static std::mutex mutex;
    static auto& freed = *new std::vector<std::shared_ptr<ObservedRequest>>;
    const std::lock_guard lock{mutex};
    freed.push_back(std::static_pointer_cast<ObservedRequest>(table.remove(handle, "request")));
    std::erase_if(freed, [](const auto& request) {
      if (!request->is_complete()) return false;
      Request{request->inner_}.free(request->inner_);
      return true;
    });
  }

 private:
  void tell_of_completion() {
    if (!std::exchange(has_told_, true)) observer_->after_completion();
  }

  MPI_Request inner_;
  std::unique_ptr<RequestObserver> observer_;
  bool has_told_ = false;
};

}  // namespace

WEFT_MPI(MPII_Request_observe, MPI_Request& request, RequestObserver* observer) {
  std::unique_ptr<RequestObserver> owned{observer};
  request = SpecialRequest::table.add(std::make_shared<ObservedRequest>(request, std::move(owned)));
}

}  // namespace weft::mpi
