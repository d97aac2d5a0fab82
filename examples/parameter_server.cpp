// Rank 0 holds a model. In each step every rank fetches it, and lends the server a gradient.
// The comments say who owns each buffer when.
#include <weft/weft.hpp>

#include <algorithm>
#include <cmath>
#include <cstdio>
#include <optional>
#include <vector>

namespace {

constexpr std::size_t parameters = 1 << 20;
constexpr int steps = 20;
constexpr weft::Rank server_rank{0};

/// Its argument is the learning rate, and its one buffer a gradient.
constexpr weft::Action<float, float> contribute{1};

class Server {
 public:
  Server(weft::Dispatcher& dispatcher, std::vector<weft::Descriptor<std::uint64_t>> versions)
      : versions_{std::move(versions)} {
    dispatcher.add(contribute, [this](weft::Delivery<float, float>& message) { add(message); });
  }

  [[nodiscard]] weft::Descriptor<float> model() const { return exposure_.descriptor(); }

 private:
  // It runs on Weft's engine thread, also while this rank computes its own gradient.
  void add(weft::Delivery<float, float>& message) {
    // Weft allocated this buffer and would free it on return. Taking it makes it the server's.
    gradients_.push_back(message.take(0));
    if (gradients_.size() < versions_.size()) return;

    // Every rank has fetched this step's model, so nobody reads it until the next signal.
    const float rate = message.arguments() / static_cast<float>(gradients_.size());
    for (const weft::Buffer<float>& gradient : gradients_) {
      for (std::size_t i = 0; i < parameters; ++i) model_[i] -= rate * gradient[i];
    }
    gradients_.clear();
    for (const auto& version : versions_) weft::notify({version}).wait();
  }

  std::vector<weft::Descriptor<std::uint64_t>> versions_;
  std::vector<weft::Buffer<float>> gradients_;
  weft::Buffer<float> model_{parameters};
  // Declared after the model, so it is withdrawn before that is freed.
  weft::Exposure<float> exposure_ = weft::expose(model_, weft::Permission::read);
};

/// Rank r wants every parameter to be r, so the best model is their mean.
void compute_gradient(const weft::Buffer<float>& model, weft::Rank rank,
                      weft::Buffer<float>& gradient) {
  std::ranges::transform(model, gradient.begin(),
                         [&](float value) { return value - static_cast<float>(rank); });
}

}  // namespace

int main() {
  weft::Job job;
  const weft::Communicator& world = job.world();

  const weft::Counter version;  // how many steps the server has applied
  std::vector<weft::Descriptor<std::uint64_t>> versions(world.size());
  world.allgather(version.descriptor(), versions);

  std::optional<Server> server;
  weft::Dispatcher dispatcher{world};
  weft::Descriptor<float> servers_model;
  if (world.rank() == server_rank) servers_model = server.emplace(dispatcher, versions).model();
  world.bcast(servers_model, server_rank);  // whoever has this knows that the handler is there

  weft::Buffer<float> model(parameters);
  weft::Buffer<float> gradient(parameters);
  for (int step = 1; step <= steps; ++step) {
    compute_gradient(model, world.rank(), gradient);
    // The gradient is Weft's from here until the server has pulled it: at the latest, until the
    // request has ended. Only its descriptor is sent.
    dispatcher.invoke(contribute, server_rank, 0.5F, {gradient}).wait();
    version.wait(step);
    // The local model is Weft's until the get has ended. The server makes no call for it.
    weft::get(model, servers_model).wait();
  }
  dispatcher.drain();  // after this, nobody uses the server

  const float best = static_cast<float>(world.size() - 1) / 2;
  const bool is_correct =
      std::ranges::all_of(model, [&](float value) { return std::abs(value - best) < 1e-3F; });
  if (world.rank() == 0) {
    std::printf("after %d steps the parameters are %.4f: %s\n", steps, double{model[0]},
                is_correct ? "correct" : "wrong");
  }
  return is_correct ? 0 : 1;
}
