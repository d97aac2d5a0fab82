#include "rma/descriptor.hpp"

#include <string>

#include "base/error.hpp"

namespace weft::impl::rma {

Descriptor Descriptor::part(std::size_t from, std::size_t bytes) const {
  if (!lies_within(from, bytes, length)) {
    fail(Errc::argument, "{} bytes from byte {} on reach past a descriptor of {} bytes", bytes,
         from, length);
  }
  Descriptor narrowed = *this;
  narrowed.offset += from;
  narrowed.length = bytes;
  return narrowed;
}

Descriptor Descriptor::limited_to(Permission less) const {
  if (!allows(permission, less)) fail(Errc::argument, "a descriptor cannot gain a permission");
  Descriptor narrowed = *this;
  narrowed.permission = less;
  return narrowed;
}

Error refusal(Ack ack, Permission use, Process owner, const RemoteRange& range) {
  const char* const verb = use == Permission::read    ? "read"
                           : use == Permission::write ? "write"
                                                      : "update";
  const std::string attempt =
      use == Permission::signal ? fmt::format("signal counter {}", range.offset)
      : use == Permission::none
          ? "make use"
          : fmt::format("{} {} bytes at byte {}", verb, range.length, range.offset);
  const char* const cause = ack == Ack::forbidden      ? "it is not permitted"
                            : ack == Ack::out_of_range ? "that is out of its range"
                            : ack == Ack::misaligned
                                ? "an atomic value must be aligned to its size"
                                : "it has been withdrawn, or is of another job or context";
  return {Errc::argument,
          fmt::format("cannot {} of a buffer that rank {} exposed: {}", attempt, owner, cause)};
}

}  // namespace weft::impl::rma
