#pragma once

#include "engine/contexts.hpp"

namespace weft::impl {

/// While one lives, the engine polls its context whenever no caller does, so that peers are
/// answered. It is made and dropped with the context entered.
class Service {
 public:
  explicit Service(Context& context) : context_{context} {
    if (!context.attendance().is_attended()) {
      context.all().engine().summon(context, Urgency::casual);
    }
    ++context.services_;
  }
  ~Service() { --context_.services_; }
  Service(const Service&) = delete;
  Service& operator=(const Service&) = delete;

 private:
  Context& context_;
};

}  // namespace weft::impl
