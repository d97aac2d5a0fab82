#pragma once

#include <map>
#include <string>

#include "process/launcher.hpp"
#include "process/process_table.hpp"

namespace weft::impl {

struct Aborted {};

/// One rank of a job on one host. Whatever was published last stands for all ranks.
class Stage final : public Launcher {
 public:
  explicit Stage(JobKey key = 42) {
    size_ = 2;
    table.add(JobInfo::of(*this, key));
  }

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

  Process& rank = self_;
  int& ranks = size_;
  ProcessTable table;

 private:
  std::map<std::string, std::string> published_;
};

}  // namespace weft::impl
