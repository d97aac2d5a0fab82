#include "zero_copy/registration.hpp"

#include "base/error.hpp"
#include "transport/shm/mapped_memory.hpp"
#include "zero_copy/home.hpp"

namespace weft::impl::lending {
namespace {

bool registers_at_once(weft::Registration mode) {
  return mode == weft::Registration::now || mode == weft::Registration::pooled;
}

// Memory that was registered at once and then deregistered is registered again by its next use.
rma::Registering registering_of(weft::Registration mode) {
  return mode == weft::Registration::never ? rma::Registering::never
                                           : rma::Registering::on_first_use;
}

void require_mode_to_fit(std::span<const std::byte> memory, weft::Registration mode) {
  if (mode > weft::Registration::never) {
    fail(Errc::argument, "{} is not a registration mode", static_cast<int>(mode));
  }
  if (mode != weft::Registration::pooled || memory.empty()) return;
  static MappedRanges& pool = *new MappedRanges;
  if (pool.find(memory) == nullptr) {
    fail(Errc::buffer,
         "Registration::pooled needs memory from weft::Buffer, weft::Allocator or MPI_Alloc_mem");
  }
}

}  // namespace

rma::Exposed expose_in_mode(std::span<const std::byte> memory, weft::Registration mode,
                            rma::RegionOptions options) {
  require_mode_to_fit(memory, mode);
  options.registering = registering_of(mode);
  rma::Exposed exposed = remote_access().expose(View::of(memory.data(), memory.size()), options);
  if (registers_at_once(mode)) register_or_fail(exposed);
  return exposed;
}

rma::Exposed expose_for_message(std::span<const std::byte> memory, weft::Registration mode,
                                rma::Permission permission) {
  return expose_in_mode(memory, mode,
                        {.permission = permission, .outlives_transfers = registers_at_once(mode)});
}

void change_mode(rma::Exposed& exposed, std::span<const std::byte> memory, weft::Registration mode,
                 bool deregisters) {
  require_mode_to_fit(memory, mode);
  if (registers_at_once(mode)) register_or_fail(exposed);
  if (mode == weft::Registration::never) exposed.deregister();
  exposed.set_mode(registering_of(mode), deregisters);
}

void register_or_fail(rma::Exposed& exposed) {
  if (exposed.register_now()) return;
  fail(Errc::memory,
       "cannot pin {} bytes for the network; raise ulimit -l, or register less at once",
       exposed.descriptor().length);
}

}  // namespace weft::impl::lending
