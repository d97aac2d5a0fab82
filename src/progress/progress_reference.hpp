#pragma once

#include "progress/contexts.hpp"

namespace weft::impl {

/// While a reference lives, the engine polls its context whenever no caller does, so that peers are
/// answered. It is made and dropped with the context entered.
class ProgressReference {
 public:
  explicit ProgressReference(Context& context) : context_{context} {
    if (!context.progress_state().has_async_progress()) {
      context.all().engine().wake_for(context, Wake::lazily);
    }
    ++context.progress_references_;
  }
  ~ProgressReference() { --context_.progress_references_; }
  ProgressReference(const ProgressReference&) = delete;
  ProgressReference& operator=(const ProgressReference&) = delete;

 private:
  Context& context_;
};

}  // namespace weft::impl
