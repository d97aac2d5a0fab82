#include "plan/verify/describe.hpp"

#include <array>

namespace weft::impl {

std::string describe(Slice slice) {
  static constexpr std::array spaces{"input", "output",     "scratch",
                                     "bank",  "peer_input", "peer_output"};
  return fmt::format("{}[{}]+{}:{}", spaces[static_cast<std::size_t>(slice.space)], slice.block,
                     slice.offset, slice.size);
}

std::string describe(const Step& step) {
  const auto data = [](Slice slice) { return slice.size == 0 ? "a token" : describe(slice); };
  switch (step.action) {
    case Action::send:
      return fmt::format("send {} to rank {} as message {}", data(step.first), step.peer,
                         step.index);
    case Action::recv:
      return fmt::format("recv {} from rank {} as message {}", data(step.target), step.peer,
                         step.index);
    case Action::copy:
      return fmt::format("copy {} = {}", describe(step.target), describe(step.first));
    case Action::reduce:
      return fmt::format("reduce {} = {} op {}", describe(step.target), describe(step.first),
                         describe(step.second));
    case Action::signal:
      return fmt::format("signal counter {}", step.index);
    case Action::wait:
      return fmt::format("wait for counter {} of rank {}", step.index, step.peer);
    case Action::put:
      return fmt::format("put {} into {} of rank {}", describe(step.first), describe(step.target),
                         step.peer);
    case Action::remote_signal:
      return fmt::format("signal remote counter {} at rank {}", step.index, step.peer);
    case Action::remote_wait:
      return fmt::format("wait for remote counter {} from rank {}", step.index, step.peer);
  }
  return "an unknown step";
}

std::string describe(Trigger trigger) {
  if (trigger.threshold == 0) return "at once";
  return fmt::format("at c{}={}", trigger.counter, trigger.threshold);
}

std::string describe(const Deferred& operation) {
  const Step& step = operation.step;
  const auto counted = [&](const std::string& work) {
    return fmt::format("{}: {}, then c{}+1", describe(operation.trigger), work, operation.counter);
  };
  switch (operation.work) {
    case Work::write:
      return counted(fmt::format("write {} = {}", describe(step.target), describe(step.first)));
    case Work::atomic:
      return counted(
          fmt::format("atomic {} op= {}", describe(step.target), describe(operation.operand())));
    case Work::add:
      return fmt::format("{}: c{}+1", describe(operation.trigger), operation.counter);
    case Work::relay:
      return counted("write nothing");
    case Work::processor:
      return counted("on the processor, " + describe(step));
    default:
      return counted(describe(step));
  }
}

}  // namespace weft::impl
