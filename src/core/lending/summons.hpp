// The letter of an active message. Its buffers stay where they are until the receiver pulls them.
#pragma once

#include <cstdint>
#include <vector>

#include <weft/detail/delivery.hpp>

#include "core/lending/letter.hpp"
#include "remote/descriptor.hpp"

namespace weft::impl::lending {

struct Summons {
  /// The arguments and the descriptors follow it.
  struct Head {
    detail::ActionType type;
    Rank origin;
    std::uint32_t is_broadcast = 0;
    std::uint64_t buffer_count = 0;
    /// Among its origin's messages.
    std::uint64_t number = 0;
  };

  static Summons read(LetterReader letter) {
    Summons summons{letter.read<Head>()};
    const std::span<const std::byte> arguments = letter.take(summons.head.type.arguments_size);
    summons.arguments.assign(arguments.begin(), arguments.end());
    while (summons.buffers.size() < summons.head.buffer_count) {
      summons.buffers.push_back(letter.read<remote::Descriptor>());
    }
    return summons;
  }

  [[nodiscard]] LetterWriter write() const {
    LetterWriter letter;
    letter.write(head);
    letter.append(arguments);
    letter.append(std::as_bytes(std::span{buffers}));
    return letter;
  }

  Head head;
  std::vector<std::byte> arguments;
  std::vector<remote::Descriptor> buffers;
};

}  // namespace weft::impl::lending
