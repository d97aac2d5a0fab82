#include "mpi/info.hpp"

#include <algorithm>
#include <bit>

#include "base/text.hpp"
#include "mpi/entry.hpp"

namespace weft::mpi {
namespace {

class Key : public std::string_view {
 public:
  Key(const char* text, Argument argument) {
    if (text == nullptr) fail(MPI_ERR_INFO_KEY, "{} is a null pointer", argument);
    std::string_view::operator=(text);
    if (empty() || size() > abi::longest_info_key) {
      fail(MPI_ERR_INFO_KEY, "{} has {} characters, but must have 1 to {}", argument, size(),
           abi::longest_info_key);
    }
  }
};

template <class Entries>
auto find(Entries& entries, std::string_view key) {
  return std::ranges::find(entries, key, &Info::Entries::value_type::first);
}

}  // namespace

void Info::set(std::string_view key, std::string_view value) {
  const std::lock_guard lock{mutex_};
  if (const auto found = find(entries_, key); found != entries_.end()) {
    found->second = value;
  } else {
    entries_.emplace_back(key, value);
  }
}

std::optional<std::string> Info::get(std::string_view key) const {
  const std::lock_guard lock{mutex_};
  const auto found = find(entries_, key);
  return found == entries_.end() ? std::nullopt : std::optional{found->second};
}

bool Info::erase(std::string_view key) {
  const std::lock_guard lock{mutex_};
  return std::erase_if(entries_, [&](const auto& entry) { return entry.first == key; }) != 0;
}

Info::Entries Info::entries() const {
  const std::lock_guard lock{mutex_};
  return entries_;
}

std::size_t wanted_alignment(const Info* info) {
  const auto hint = info != nullptr ? info->get(alignment_hint) : std::nullopt;
  if (!hint) return 1;
  const std::size_t wanted = impl::parse_integer<std::size_t>(*hint).value_or(0);
  if (!std::has_single_bit(wanted)) {
    fail(MPI_ERR_INFO_VALUE, "{} is \"{}\", not a power of two", alignment_hint, *hint);
  }
  return wanted;
}

MPI_Info create_info(Info::Entries entries) {
  // Some of MPI's own keys are too long for the buffers of Open MPI's programs.
  std::erase_if(entries,
                [](const auto& entry) { return entry.first.size() > abi::longest_info_key; });
  return Info::table.add(std::make_shared<Info>(std::move(entries)));
}

WEFT_MPI_ANY_TIME(MPI_Info_create, MPI_Info& info) { info = create_info({}); }

WEFT_MPI_ANY_TIME(MPI_Info_dup, const Info& info, MPI_Info& newinfo) {
  newinfo = create_info(info.entries());
}

WEFT_MPI_ANY_TIME(MPI_Info_free, MPI_Info& info) {
  if (info == MPI_INFO_ENV) fail(MPI_ERR_INFO, "info is MPI_INFO_ENV, which cannot be freed");
  Info::table.remove(info, "info");
  info = MPI_INFO_NULL;
}

WEFT_MPI_ANY_TIME(MPI_Info_set, Info& info, Key key, const char* value) {
  if (value == nullptr) fail(MPI_ERR_INFO_VALUE, "value is a null pointer");
  const std::string_view text = value;
  if (text.size() > MPI_MAX_INFO_VAL) {
    fail(MPI_ERR_INFO_VALUE, "value has {} characters, but the limit is {}", text.size(),
         MPI_MAX_INFO_VAL);
  }
  info.set(key, text);
}

WEFT_MPI_ANY_TIME(MPI_Info_delete, Info& info, Key key) {
  if (!info.erase(key)) fail(MPI_ERR_INFO_NOKEY, "key \"{}\" is not set", std::string_view{key});
}

WEFT_MPI_ANY_TIME(MPI_Info_get, const Info& info, Key key, int valuelen, char* value, int& flag) {
  const std::size_t room = not_negative(valuelen, "valuelen", MPI_ERR_ARG) + 1;
  const std::optional<std::string> found = info.get(key);
  flag = found.has_value();
  if (found) write_text(*found, value, room, "value");
}

WEFT_MPI_ANY_TIME(MPI_Info_get_string, const Info& info, Key key, int& buflen, char* value,
                  int& flag) {
  const std::size_t room = not_negative(buflen, "buflen", MPI_ERR_ARG);
  const std::optional<std::string> found = info.get(key);
  flag = found.has_value();
  if (!found) return;
  write_text(*found, value, room, "value");
  buflen = static_cast<int>(found->size()) + 1;
}

WEFT_MPI_ANY_TIME(MPI_Info_get_valuelen, const Info& info, Key key, int& valuelen, int& flag) {
  const std::optional<std::string> found = info.get(key);
  flag = found.has_value();
  if (found) valuelen = static_cast<int>(found->size());
}

WEFT_MPI_ANY_TIME(MPI_Info_get_nkeys, const Info& info, int& nkeys) {
  nkeys = static_cast<int>(info.entries().size());
}

WEFT_MPI_ANY_TIME(MPI_Info_get_nthkey, const Info& info, int n, char* key) {
  const Info::Entries entries = info.entries();
  if (n < 0 || n >= std::ssize(entries))
    fail(MPI_ERR_ARG, "n is {}, but there are {} keys", n, entries.size());
  write_text(entries[n].first, key, abi::longest_info_key + 1, "key");
}

}  // namespace weft::mpi
