#pragma once

#include <map>
#include <string>

#include "process/launcher.hpp"

namespace weft::impl {

struct Aborted {};

/// One rank of a job on one host. Whatever was published last stands for all ranks.
class Stage final : public Launcher {
 public:
  [[nodiscard]] Process self() const override { return rank; }
  [[nodiscard]] int size() const override { return ranks; }
  [[nodiscard]] int real_host_of(Process /*process*/) const override { return 0; }
  [[nodiscard]] int program_number() const override { return 0; }
  void publish(std::string_view name, std::string_view bytes) override {
    published_[std::string{name}] = bytes;
  }
  void fence() override {}
  std::string lookup(Process /*owner*/, std::string_view name) override {
    return published_.at(std::string{name});
  }
  void leave() override {}
  [[noreturn]] void abort(int /*status*/) override { throw Aborted{}; }
  void announce_abort(int /*status*/) override {}

  Process rank{0};
  int ranks = 2;

 private:
  std::map<std::string, std::string> published_;
};

}  // namespace weft::impl
