#include <mpi.h>

#include <array>
#include <vector>

#include "cases.hpp"

namespace {

constexpr int tag = 0;

std::vector<MPI_Request> pending;
MPI_Datatype column;

/// A ping-pong, by these two functions of a buffer.
void bounce(const Batch& batch, const auto& send, const auto& receive) {
  for (int call = 0; call < batch.calls; ++call) {
    if (batch.leads()) send(batch.from(call));
    receive(batch.to(call));
    if (!batch.leads()) send(batch.from(call));
  }
}

auto sending(const Batch& batch, decltype(&MPI_Send) send = MPI_Send) {
  return [&batch, send](const double* data) {
    send(data, batch.count, MPI_DOUBLE, batch.partner(), tag, MPI_COMM_WORLD);
  };
}

auto receiving(const Batch& batch, int source) {
  return [&batch, source](double* data) {
    MPI_Recv(data, batch.count, MPI_DOUBLE, source, tag, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
  };
}

template <auto& send>
void pingpong(const Batch& batch) {
  bounce(batch, sending(batch, send), receiving(batch, batch.partner()));
}

void any_source(const Batch& batch) {
  bounce(batch, sending(batch), receiving(batch, MPI_ANY_SOURCE));
}

void probe(const Batch& batch) {
  bounce(batch, sending(batch), [&](double* data) {
    MPI_Probe(batch.partner(), tag, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
    receiving(batch, batch.partner())(data);
  });
}

void mprobe(const Batch& batch) {
  bounce(batch, sending(batch), [&](double* data) {
    MPI_Message message;
    MPI_Mprobe(batch.partner(), tag, MPI_COMM_WORLD, &message, MPI_STATUS_IGNORE);
    MPI_Mrecv(data, batch.count, MPI_DOUBLE, &message, MPI_STATUS_IGNORE);
  });
}

void attach_buffer(const Batch& batch) {
  static std::vector<char> room;
  room.resize(2 * (batch.sent.size_bytes() + std::size_t{MPI_BSEND_OVERHEAD} * batch.calls));
  MPI_Buffer_attach(room.data(), static_cast<int>(room.size()));
}

void detach_buffer(const Batch&) {
  void* room = nullptr;
  int size = 0;
  MPI_Buffer_detach(static_cast<void*>(&room), &size);
}

// Every other double, as a column of a narrow matrix is.
void make_column(const Batch& batch) {
  MPI_Type_vector(batch.count, 1, 2, MPI_DOUBLE, &column);
  MPI_Type_commit(&column);
}
void free_column(const Batch&) { MPI_Type_free(&column); }

void strided(const Batch& batch) {
  bounce(
      batch, [&](double* data) { MPI_Send(data, 1, column, batch.partner(), tag, MPI_COMM_WORLD); },
      [&](double* data) {
        MPI_Recv(data, 1, column, batch.partner(), tag, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
      });
}

void exchange(const Batch& batch, int call) {
  MPI_Sendrecv(batch.from(call), batch.count, MPI_DOUBLE, batch.partner(), tag, batch.to(call),
               batch.count, MPI_DOUBLE, batch.partner(), tag, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
}

void replace(const Batch& batch, int call) {
  MPI_Sendrecv_replace(batch.from(call), batch.count, MPI_DOUBLE, batch.partner(), tag,
                       batch.partner(), tag, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
}

/// The leader sends all, and its partner receives all.
void start_stream(const Batch& batch) {
  pending.resize(batch.calls);
  for (int call = 0; call < batch.calls; ++call) {
    if (batch.leads()) {
      MPI_Isend(batch.from(call), batch.count, MPI_DOUBLE, batch.partner(), tag, MPI_COMM_WORLD,
                &pending[call]);
    } else {
      MPI_Irecv(batch.to(call), batch.count, MPI_DOUBLE, batch.partner(), tag, MPI_COMM_WORLD,
                &pending[call]);
    }
  }
}

void stream(const Batch& batch) {
  start_stream(batch);
  MPI_Waitall(batch.calls, pending.data(), MPI_STATUSES_IGNORE);
}

void waitany(const Batch& batch) {
  start_stream(batch);
  for (int call = 0, index = 0; call < batch.calls; ++call) {
    MPI_Waitany(batch.calls, pending.data(), &index, MPI_STATUS_IGNORE);
  }
}

void testsome(const Batch& batch) {
  static std::vector<int> indices;
  indices.resize(batch.calls);
  start_stream(batch);
  for (int done = 0; done != MPI_UNDEFINED;) {
    MPI_Testsome(batch.calls, pending.data(), &done, indices.data(), MPI_STATUSES_IGNORE);
  }
}

/// For messages that never come, which is what most tests of a polling program find.
void post_idle_receives(const Batch&) {
  pending.resize(16);
  for (MPI_Request& request : pending) {
    MPI_Irecv(nullptr, 0, MPI_DOUBLE, MPI_ANY_SOURCE, tag, MPI_COMM_WORLD, &request);
  }
}

void idle_testany(const Batch&, int) {
  int index = 0;
  int flag = 0;
  MPI_Testany(static_cast<int>(pending.size()), pending.data(), &index, &flag, MPI_STATUS_IGNORE);
}

void cancel_idle_receives(const Batch&) {
  for (MPI_Request& request : pending) MPI_Cancel(&request);
  MPI_Waitall(static_cast<int>(pending.size()), pending.data(), MPI_STATUSES_IGNORE);
}

#if MPI_VERSION >= 4 || defined(OPEN_MPI)
void isendrecv(const Batch& batch, int call) {
  MPI_Request request;
  MPI_Isendrecv(batch.from(call), batch.count, MPI_DOUBLE, batch.partner(), tag, batch.to(call),
                batch.count, MPI_DOUBLE, batch.partner(), tag, MPI_COMM_WORLD, &request);
  MPI_Wait(&request, MPI_STATUS_IGNORE);
}

void make_partitions(const Batch& batch) {
  pending.resize(1);
  if (batch.leads()) {
    MPI_Psend_init(batch.from(0), batch.calls, batch.count, MPI_DOUBLE, batch.partner(), tag,
                   MPI_COMM_WORLD, MPI_INFO_NULL, pending.data());
  } else {
    MPI_Precv_init(batch.to(0), batch.calls, batch.count, MPI_DOUBLE, batch.partner(), tag,
                   MPI_COMM_WORLD, MPI_INFO_NULL, pending.data());
  }
}
void free_partitions(const Batch&) { MPI_Request_free(pending.data()); }

void partitioned(const Batch& batch) {
  MPI_Start(pending.data());
  for (int call = 0; batch.leads() && call < batch.calls; ++call) MPI_Pready(call, pending[0]);
  MPI_Wait(pending.data(), MPI_STATUS_IGNORE);
}
#endif

Expected leaders(const Batch& batch, int call, long place) {
  return batch.leads() ? Expected{} : partners(batch, call, place);
}

}  // namespace

std::span<const Case> message_cases() {
  static constexpr auto all = std::to_array<Case>({
      {.name = "pingpong", .run = pingpong<MPI_Send>, .expect = partners, .legs = 2},
      {.name = "ssend", .run = pingpong<MPI_Ssend>, .expect = partners, .legs = 2},
      {"bsend", pingpong<MPI_Bsend>, partners, one_block, attach_buffer, detach_buffer, 2},
      {.name = "any_source", .run = any_source, .expect = partners, .legs = 2},
      {.name = "probe", .run = probe, .expect = partners, .legs = 2},
      {.name = "mprobe", .run = mprobe, .expect = partners, .legs = 2},
      {"strided", strided, partners_column, with_gaps, make_column, free_column, 2},
      {"exchange", each<exchange>, partners},
      {.name = "replace", .run = each<replace>, .expect = partners, .is_in_place = true},
      {"stream", stream, leaders},
      {"waitany", waitany, leaders},
      {"testsome", testsome, leaders},
      {.name = "idle_testany",
       .run = each<idle_testany>,
       .expect = nothing,
       .begin = post_idle_receives,
       .end = cancel_idle_receives,
       .has_size = false},
#if MPI_VERSION >= 4 || defined(OPEN_MPI)
      {"isendrecv", each<isendrecv>, partners},
      {"partitioned", partitioned, leaders, one_block, make_partitions, free_partitions},
#endif
  });
  return all;
}
