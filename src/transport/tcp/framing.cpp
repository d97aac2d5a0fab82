#include "transport/tcp/framing.hpp"

#include <algorithm>
#include <cstring>

namespace weft::impl::tcp {
namespace {

// Copying so much costs less than another part does.
constexpr std::size_t longest_copied = 2 << 10;

}  // namespace

void PacketWriter::lay_out(std::span<const Packet> packets, Copy copy) {
  parts_.clear();
  ends_.assign(1, 0);
  std::byte* place = copies_.get();
  for (const auto& [header, payload] : packets.first(std::min(packets.size(), longest_batch))) {
    if (place > copies_.get() + most_copied) break;
    write_header(place, header);
    const bool stays =
        copy == Copy::where_cheaper && payload.is_contiguous() && payload.size > longest_copied;
    const std::size_t copied = sizeof header + (stays ? 0 : std::size_t{payload.size});
    append(place, copied);
    if (stays) {
      append(payload.base, payload.size);
    } else {
      impl::copy(View::of(place + sizeof header, payload.size), payload);
    }
    place += copied;
    ends_.push_back(ends_.back() + sizeof header + payload.size);
  }
}

void PacketWriter::append(const void* bytes, std::size_t size) {
  if (!parts_.empty() &&
      static_cast<std::byte*>(parts_.back().iov_base) + parts_.back().iov_len == bytes) {
    parts_.back().iov_len += size;
  } else {
    parts_.push_back({const_cast<void*>(bytes), size});
  }
}

std::size_t PacketWriter::count_begun(std::size_t written) const {
  return std::ranges::lower_bound(ends_, written) - ends_.begin();
}

std::size_t PacketWriter::count_lacking(std::size_t written) const {
  return ends_[count_begun(written)] - written;
}

void PacketWriter::copy_lacking(std::size_t written, Spare& rest) const {
  const std::size_t lacking = count_lacking(written);
  rest.clear();
  for (const auto& [base, size] : parts_) {
    const std::size_t skipped = std::min(written, size);
    const auto* const first = static_cast<const std::byte*>(base) + skipped;
    rest.insert(rest.end(), first, first + std::min(size - skipped, lacking - rest.size()));
    written -= skipped;
  }
}

std::span<std::byte> PacketReader::place(PacketSink& sink) {
  if (header_bytes_ != sizeof header_) return {};
  if (whole_ != nullptr) return std::span{*whole_}.first(header_.size).subspan(collected_);
  return sink.may_cut(header_) ? sink.place_for(from_, header_) : std::span<std::byte>{};
}

bool PacketReader::take(std::span<const std::byte> bytes, PacketSink& sink) {
  while (!bytes.empty()) {
    const std::size_t count = std::min(bytes.size(), sizeof header_ - header_bytes_);
    std::memcpy(reinterpret_cast<std::byte*>(&header_) + header_bytes_, bytes.data(), count);
    header_bytes_ += count;
    if (header_bytes_ != sizeof header_) break;
    if (header_.size > longest_payload) return false;
    bytes = bytes.subspan(count);
    bytes = bytes.subspan(take_payload(bytes, sink));
  }
  return true;
}

std::size_t PacketReader::take_payload(std::span<const std::byte> bytes, PacketSink& sink) {
  const std::size_t size = header_.size;
  if (whole_ == nullptr && bytes.size() >= size) {
    end_packet();
    deliver(header_, bytes.first(size), sink);
    return size;
  }
  if (!sink.may_cut(header_)) return collect(bytes, sink);
  if (bytes.empty()) return 0;
  Header piece = header_;
  piece.size = static_cast<std::uint32_t>(bytes.size());
  header_.size -= piece.size;
  header_.envelope.tag += piece.size;
  deliver(piece, bytes, sink);
  return bytes.size();
}

std::size_t PacketReader::collect(std::span<const std::byte> bytes, PacketSink& sink) {
  if (whole_ == nullptr) {
    whole_ = &spares_.take();
    whole_->resize(std::max<std::size_t>(whole_->size(), header_.size));
  }
  const std::span<std::byte> rest = place(sink);
  const std::size_t count = std::min(bytes.size(), rest.size());
  if (bytes.data() != rest.data()) std::copy_n(bytes.data(), count, rest.data());
  collected_ += count;
  if (collected_ != header_.size) return count;
  end_packet();
  deliver(header_, std::span{*whole_}.first(std::exchange(collected_, 0)), sink);
  spares_.give_back(*std::exchange(whole_, nullptr));
  return count;
}

void PacketReader::deliver(const Header& header, std::span<const std::byte> payload,
                           PacketSink& sink) {
  if (sink.admits(from_, header, payload)) {
    sink.deliver(from_, header, payload);
  } else {
    ++dropped_;
  }
}

void PacketReader::end_packet() {
  header_bytes_ = 0;
  ++packets_;
}

}  // namespace weft::impl::tcp
