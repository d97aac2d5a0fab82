#include "watchdog/sites.hpp"

#include <fmt/ranges.h>
#include <link.h>
#include <unwind.h>

#include <algorithm>
#include <array>
#include <filesystem>
#include <future>
#include <map>
#include <span>

#include "base/own_thread.hpp"
#include "base/text.hpp"
#include "watchdog/source_lines.hpp"

namespace weft::impl::watchdog {
namespace {

struct Module {
  std::uintptr_t address = 0;
  /// Null until the module has been found, and empty for the program.
  const char* path = nullptr;
  std::uintptr_t base = 0;
  std::span<const std::byte> build_id;
};

std::span<const std::byte> build_id_in(const std::byte* notes, std::size_t size) {
  const auto padded = [](std::size_t length) { return (length + 3) / 4 * 4; };
  for (const std::byte* const end = notes + size; notes + sizeof(ElfW(Nhdr)) <= end;) {
    const auto& note = *reinterpret_cast<const ElfW(Nhdr)*>(notes);
    const std::byte* const content = notes + sizeof note + padded(note.n_namesz);
    if (note.n_type == NT_GNU_BUILD_ID) return {content, note.n_descsz};
    notes = content + padded(note.n_descsz);
  }
  return {};
}

int take_if_it_has_address(dl_phdr_info* loaded, std::size_t /*size*/, void* data) {
  Module& wanted = *static_cast<Module*>(data);
  const std::span segments{loaded->dlpi_phdr, loaded->dlpi_phnum};
  if (std::ranges::none_of(segments, [&](const auto& segment) {
        return segment.p_type == PT_LOAD &&
               wanted.address - loaded->dlpi_addr - segment.p_vaddr < segment.p_memsz;
      })) {
    return 0;
  }
  wanted = {wanted.address, loaded->dlpi_name, loaded->dlpi_addr};
  for (const auto& segment : segments) {
    if (segment.p_type != PT_NOTE || !wanted.build_id.empty()) continue;
    wanted.build_id =
        build_id_in(reinterpret_cast<std::byte*>(wanted.base + segment.p_vaddr), segment.p_memsz);
  }
  return 1;
}

// Unlike dladdr this takes no lock that a library's constructor holds, and that constructor may be
// the waiter.
Module module_of(const void* address) {
  Module module{reinterpret_cast<std::uintptr_t>(address)};
  ::dl_iterate_phdr(take_if_it_has_address, &module);
  return module;
}

std::string_view file_name(std::string_view path) { return path.substr(path.rfind('/') + 1); }

bool is_bindings(const Module& module) {
  constexpr std::array stems{"libmpifort",  "libmpichfort", "libmpicxx",
                             "libmpichcxx", "libmpi_",      "libweft_fortran"};
  return module.path != nullptr && std::ranges::any_of(stems, [&](const char* stem) {
           return file_name(module.path).starts_with(stem);
         });
}

/// In tests the core is part of the program.
bool is_weft(const Module& module) {
  return *module.path != '\0' && module.base == module_of(reinterpret_cast<void*>(&file_name)).base;
}

std::string own_program() {
  std::error_code ignored;
  return std::filesystem::read_symlink("/proc/self/exe", ignored);
}

/// Where a line has a site.
struct Mention {
  std::size_t start = 0;
  std::size_t length = 0;
  CodeAddress address;
};

std::optional<Mention> find_mention(std::string_view line, std::size_t from) {
  constexpr std::string_view digits = "0123456789abcdef";
  const std::size_t plus = line.find("+0x", line.find("from /", from));
  if (plus == std::string_view::npos) return std::nullopt;
  const std::size_t start = line.rfind("from /", plus) + std::string_view{"from "}.size();
  const std::size_t mark = line.find_first_not_of(digits, plus + 3);
  if (mark == std::string_view::npos || line[mark] != '#') return find_mention(line, plus);
  const std::size_t end = std::min(line.find_first_not_of(digits, mark + 1), line.size());
  const auto offset = parse_integer<std::uint64_t>(line.substr(plus + 3, mark - plus - 3), 16);
  return Mention{start,
                 end - start,
                 {std::string{line.substr(start, plus - start)}, offset.value_or(0),
                  std::string{line.substr(mark + 1, end - mark - 1)}}};
}

// On another thread, since the loader's lock may be held by a constructor that waits in a call, and
// a large program's tables may take long to read.
SourceLines look_up_in_time(std::vector<CodeAddress> addresses) try {
  const auto task = std::make_shared<std::packaged_task<SourceLines()>>(
      [all = std::move(addresses)] { return look_up_source_lines(all); });
  std::future<SourceLines> found = task->get_future();
  start_own_thread("to read line numbers", [task] { (*task)(); }).detach();
  return found.wait_for(std::chrono::seconds{3}) == std::future_status::ready ? found.get()
                                                                              : SourceLines{};
} catch (const std::exception&) {
  return {};
}

std::string spell(const CodeAddress& address, const SourceLines& known) {
  const auto found = known.find(address);
  const SourceLine source = found != known.end() ? found->second : SourceLine{};
  const std::string place = source.line != 0
                                ? fmt::format("{}:{}", file_name(source.file), source.line)
                                : fmt::format("{}+{:#x}", file_name(address.path), address.offset);
  return source.function.empty() ? place : fmt::format("{} ({})", source.function, place);
}

}  // namespace

std::string describe_site(const void* return_address) {
  const Module module = module_of(return_address);
  if (module.path == nullptr || is_weft(module) || is_bindings(module)) return "";
  std::error_code ignored;
  const std::string path = *module.path == '\0'
                               ? own_program()
                               : std::filesystem::absolute(module.path, ignored).native();
  // One byte back lies in the call itself, and so on its line.
  return fmt::format("{}+{:#x}#{}", path, module.address - module.base - 1,
                     abbreviate_build_id(module.build_id));
}

const void* skip_bindings(const void* return_address) {
  struct Search {
    const void* site;
    bool is_reached = false;
  } search{return_address};
  const auto visit = [](_Unwind_Context* frame, void* data) {
    auto& [site, is_reached] = *static_cast<Search*>(data);
    const auto* const address = reinterpret_cast<const void*>(_Unwind_GetIP(frame));
    is_reached |= address == site;
    if (!is_reached || is_bindings(module_of(address))) return _URC_NO_REASON;
    site = address;
    return _URC_END_OF_STACK;
  };
  if (is_bindings(module_of(return_address))) _Unwind_Backtrace(visit, &search);
  return search.site;
}

std::vector<std::string> with_source_lines(std::vector<std::string> lines) {
  std::vector<CodeAddress> addresses;
  for (const std::string& line : lines) {
    for (auto site = find_mention(line, 0); site;
         site = find_mention(line, site->start + site->length)) {
      addresses.push_back(site->address);
    }
  }
  if (addresses.empty()) return lines;
  const SourceLines known = look_up_in_time(std::move(addresses));
  for (std::string& line : lines) {
    for (auto site = find_mention(line, 0); site; site = find_mention(line, site->start)) {
      line.replace(site->start, site->length, spell(site->address, known));
    }
  }
  return lines;
}

}  // namespace weft::impl::watchdog
