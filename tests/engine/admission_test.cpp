#include "coll/admission.hpp"

#include <gtest/gtest.h>

#include <array>

namespace weft::impl {
namespace {

TEST(AdmissionControl, GrantAllOrNothing) {
  AdmissionControl admission{{.credits = 4, .staging_bytes = 1000, .registrations = 2}};
  std::array<Reservation, 2> grants;
  ASSERT_TRUE(admission.try_reserve({2, 500, 1}, grants[0]));
  EXPECT_GE(grants[0].staging.size(), 500U);
  for (const Resources too_much :
       {Resources{3, 500, 1}, Resources{2, 501, 1}, Resources{2, 500, 2}}) {
    EXPECT_FALSE(admission.try_reserve(too_much, grants[1]));
  }
  ASSERT_TRUE(admission.try_reserve({2, 500, 1}, grants[1]));
  for (Reservation& reservation : grants) admission.take_back(reservation);
  EXPECT_TRUE(admission.try_reserve({4, 1000, 2}, grants[0]));
}

TEST(AdmissionControl, TheReserveAddsNothingToTheBudget) {
  AdmissionControl admission{{}};
  Reservation reservation;
  admission.reserve_anyway({5, 100, 5}, reservation);
  const std::byte* const staging = reservation.staging.reserve(0);
  EXPECT_GE(reservation.staging.size(), 100U);
  admission.take_back(reservation);
  EXPECT_FALSE(admission.try_reserve({.credits = 1}, reservation));
  admission.reserve_anyway({5, 100, 5}, reservation);
  EXPECT_EQ(reservation.staging.reserve(0), staging);
}

TEST(CallQueue, GivesTurnsInTheOrderOfTheCalls) {
  std::array<CallQueue::Place, 3> calls;
  CallQueue call_queue;
  const auto turns = [&] {
    return std::array{call_queue.has_turn(calls[0]), call_queue.has_turn(calls[1]),
                      call_queue.has_turn(calls[2])};
  };
  for (CallQueue::Place& call : calls) call_queue.join(call);
  EXPECT_EQ(turns(), (std::array{true, false, false}));
  call_queue.stop_waiting(calls[0]);
  call_queue.stop_waiting(calls[1]);
  EXPECT_EQ(turns(), (std::array{true, true, true}));
  call_queue.wait(calls[1]);
  EXPECT_EQ(turns(), (std::array{true, true, false}));
  EXPECT_FALSE(call_queue.is_oldest(calls[1]));
  call_queue.leave(calls[0]);
  EXPECT_TRUE(call_queue.is_oldest(calls[1]));
}

}  // namespace
}  // namespace weft::impl
