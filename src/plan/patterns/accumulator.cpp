#include "plan/patterns/accumulator.hpp"

namespace weft::impl {

void Accumulator::add(Slice operand, int member) {
  if (member < team_.self()) {
    plan_.reduce(target_, operand, value_);
  } else {
    plan_.reduce(target_, value_, operand);
  }
  value_ = target_;
}

void Accumulator::receive(int member) {
  const Slice operand = value_ == target_ ? staging_.next(target_.size) : target_;
  plan_.recv(operand, team_[member]);
  add(operand, member);
}

}  // namespace weft::impl
