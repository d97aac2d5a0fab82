// Stands in for a launcher, on a key-value store that the program provides.
#include <map>
#include <mutex>

#include "base/error.hpp"
#include "process/launcher.hpp"

namespace weft::impl {
namespace {

class StoreLauncher final : public Launcher {
 public:
  explicit StoreLauncher(const StorePlace& place) : store_{place.store} {
    self_ = place.self;
    size_ = place.size;
    keeps_going_ = true;  // nobody would end the others, and they may have work to save
  }

  void change_store(const std::shared_ptr<Store>& store) override {
    const std::lock_guard lock{mutex_};
    if (std::exchange(store_, store) == store) return;
    for (const auto& [key, value] : published_) set(key, value);
  }

  void publish(std::string_view name, std::string_view bytes) override {
    const std::lock_guard lock{mutex_};
    const auto& [key, value] = *published_.insert_or_assign(key_of(self_, name), bytes).first;
    set(key, value);
  }

  [[nodiscard]] std::string lookup(Process owner, std::string_view name) override {
    const std::string key = key_of(owner, name);
    const std::lock_guard lock{mutex_};
    return calling_store("get", key, [&] { return store_->get(key); });
  }

  // A lookup waits for its key, but ranks must not pass before all have come. Word of that goes up
  // a tree, so that none makes more than a few requests.
  void fence() override {
    constexpr std::int64_t fan_in = 16;
    const std::string name = fmt::format("fence.{}", fences_++);
    const std::int64_t first_child = fan_in * self_ + 1;
    for (auto child = first_child; child < std::min<std::int64_t>(first_child + fan_in, size_);
         ++child) {
      static_cast<void>(lookup(Process{static_cast<int>(child)}, name));
    }
    {
      const std::lock_guard lock{mutex_};
      set(key_of(self_, name), "1");
    }
    if (self_ != 0) static_cast<void>(lookup(Process{0}, name));
  }

  void leave() override {}

 private:
  ProcessMapping map_hosts() override {
    publish("host", host_identity());
    return map_by_names([&](Process process) { return lookup(process, "host"); });
  }

  static std::string key_of(Process owner, std::string_view name) {
    return fmt::format("weft/{}/{}", owner, name);
  }

  void set(const std::string& key, const std::string& value) {
    calling_store("set", key, [&] { store_->set(key, value); });
  }

  template <class Call>
  static std::invoke_result_t<Call> calling_store(const char* verb, const std::string& key,
                                                  const Call& call) try {
    return call();
  } catch (const std::exception& error) {
    fail(Errc::system, "the store failed to {} {}: {}", verb, key, error.what());
  }

  std::mutex mutex_;
  std::shared_ptr<Store> store_;
  std::map<std::string, std::string> published_;
  int fences_ = 0;
};

}  // namespace

std::unique_ptr<Launcher> join_store(const StorePlace& place) {
  return std::make_unique<StoreLauncher>(place);
}

}  // namespace weft::impl
