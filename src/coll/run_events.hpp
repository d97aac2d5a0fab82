// What a run of a schedule tells the recorder. Only for use while `is_recording()`.
#pragma once

#include <vector>

#include "coll/frame.hpp"
#include "plan/select/schedule.hpp"
#include "trace/recorder.hpp"

namespace weft::impl {

/// For a run that does one step after another, so that each ends where the next begins.
class SerialEvents {
 public:
  [[gnu::cold]] void begin_fragment(const Schedule& schedule, std::size_t fragment);
  [[gnu::cold]] void begin_step(const Step& step, const Frame& frame);
  [[gnu::cold]] void end_fragment();

 private:
  Event* fragment_ = nullptr;
  Event* step_ = nullptr;
};

/// For a fragment whose steps overlap.
class GraphEvents {
 public:
  [[gnu::cold]] void begin_fragment(const Schedule& schedule, std::size_t fragment);
  /// Returns the event of this thread's work on the step, for the caller to end. A step that
  /// involves another rank is also in flight until `end_step`.
  [[gnu::cold]] Event* begin_step(StepIndex index, const Frame& frame);
  [[gnu::cold]] void end_step(StepIndex index, bool is_last);

 private:
  /// Null if the fragment began before the recording.
  const Plan* plan_ = nullptr;
  Event* fragment_ = nullptr;
  std::vector<Event*> in_flight_;
};

}  // namespace weft::impl
