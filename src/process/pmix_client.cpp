// A rank's end of PMIx, which PRRTE, Open MPI's mpirun and Slurm's pmix plugin serve.
//
// The library is loaded at run time, and may be of another release than its header. So this uses
// only the oldest calls, and none of the header's macros, which expand to newer ones.
#include <dlfcn.h>
#include <pmix.h>

#include <array>
#include <cstdlib>
#include <deque>
#include <optional>
#include <vector>

#include "base/error.hpp"
#include "base/own_thread.hpp"
#include "process/launcher.hpp"

namespace weft::impl {
namespace {

/// Never unloaded, since its thread runs until the process leaves the job or ends.
class Library {
  void* handle_ = open();  // first, because the calls below are found through it

 public:
  decltype(&PMIx_Init) init = find("PMIx_Init");
  decltype(&PMIx_Put) put = find("PMIx_Put");
  decltype(&PMIx_Commit) commit = find("PMIx_Commit");
  decltype(&PMIx_Fence) fence = find("PMIx_Fence");
  decltype(&PMIx_Get) get = find("PMIx_Get");
  decltype(&PMIx_Abort) abort = find("PMIx_Abort");
  decltype(&PMIx_Spawn) spawn = find("PMIx_Spawn");
  decltype(&PMIx_Publish) publish = find("PMIx_Publish");
  decltype(&PMIx_Unpublish) unpublish = find("PMIx_Unpublish");
  decltype(&PMIx_Lookup) look_up = find("PMIx_Lookup");
  decltype(&PMIx_Finalize) finalize = find("PMIx_Finalize");
  decltype(&PMIx_Error_string) describe = find("PMIx_Error_string");

 private:
  struct Symbol {
    void* address;

    template <class Function>
    operator Function*() const {  // NOLINT(*-explicit-*)
      return reinterpret_cast<Function*>(address);
    }
  };

  static void* open() {
    for (const char* const file : {"libpmix.so.2", PMIX_LIBRARY_DIR "/libpmix.so.2"}) {
      // Some releases have plugins that expect the library's symbols to be global.
      if (void* const handle = ::dlopen(file, RTLD_NOW | RTLD_GLOBAL)) return handle;
    }
    fail(Errc::system,
         "the launcher speaks PMIx, but its library does not load ({}): add the folder of "
         "libpmix.so.2 to LD_LIBRARY_PATH, or use srun --mpi=pmi2",
         ::dlerror());
  }

  [[nodiscard]] Symbol find(const char* name) const {
    void* const address = ::dlsym(handle_, name);
    if (address == nullptr) fail(Errc::system, "libpmix.so.2 has no {}", name);
    return {address};
  }
};

/// Frees a value of the kinds that are asked for here.
struct FreeValue {
  void operator()(pmix_value_t* value) const {
    if (value->type == PMIX_BYTE_OBJECT) std::free(value->data.bo.bytes);
    if (value->type == PMIX_STRING) std::free(value->data.string);
    std::free(value);
  }
};
using Value = std::unique_ptr<pmix_value_t, FreeValue>;

/// Slurm gives as an int what the standard calls a uint32_t.
std::optional<int> number_in(const Value& value) {
  if (value && value->type == PMIX_UINT32) return static_cast<int>(value->data.uint32);
  if (value && value->type == PMIX_INT) return value->data.integer;
  return std::nullopt;
}

pmix_info_t directive(std::string_view key, pmix_value_t value) {
  pmix_info_t info{.value = value};
  key.copy(info.key, PMIX_MAX_KEYLEN);
  return info;
}

pmix_info_t flag(std::string_view key) {
  return directive(key, {.type = PMIX_BOOL, .data = {.flag = true}});
}

std::string key_of(std::string_view name) { return fmt::format("weft.{}", name); }

pmix_info_t text_directive(std::string_view key, const std::string& text) {
  return directive(key, {.type = PMIX_STRING, .data = {.string = const_cast<char*>(text.c_str())}});
}

pmix_info_t time_limit(int seconds) {
  return directive(PMIX_TIMEOUT, {.type = PMIX_INT, .data = {.integer = seconds}});
}

/// Names reach the jobs that the launcher has spawned, too.
pmix_info_t whole_session() {
  return directive(PMIX_RANGE, {.type = PMIX_DATA_RANGE, .data = {.range = PMIX_RANGE_SESSION}});
}

/// What one `pmix_app_t` points to.
class SpawnedApp {
 public:
  SpawnedApp(const SpawnedProgram& program, const Parentage& parentage)
      : program_{program},
        command_{command_for_rank_of(program)},
        setting_{fmt::format("{}={}", parentage_variable, spell(parentage))} {}

  pmix_app_t describe() {
    for (std::string& word : command_) arguments_.push_back(word.data());
    arguments_.push_back(nullptr);
    environment_ = {setting_.data(), nullptr};
    host_ = text_directive(PMIX_HOST, program_.host);
    const bool has_host = !program_.host.empty();
    return {.cmd = arguments_.front(),
            .argv = arguments_.data(),
            .env = environment_.data(),
            .cwd = const_cast<char*>(program_.folder.c_str()),
            .maxprocs = program_.ranks,
            .info = has_host ? &host_ : nullptr,
            .ninfo = has_host ? 1U : 0U};
  }

 private:
  const SpawnedProgram& program_;
  std::vector<std::string> command_;
  std::string setting_;
  std::vector<char*> arguments_;
  std::vector<char*> environment_;
  pmix_info_t host_{};
};

class PmixClient final : public Launcher, NameService {
 public:
  PmixClient() {
    const SignalsBlocked blocked;  // for the thread that PMIx starts
    require(pmix_.init(&name_, nullptr, 0),
            "reach the launcher that PMIX_RANK and PMIX_NAMESPACE show");
    size_ = number_in(get(PMIX_RANK_WILDCARD, PMIX_JOB_SIZE)).value_or(0);
    if (size_ <= 0) fail(Errc::system, "the launcher's PMIx server does not give the job's size");
    program_number_ = number_in(get(name_.rank, PMIX_APPNUM)).value_or(0);
    self_ = Process{static_cast<int>(name_.rank)};
  }

  void publish(std::string_view name, std::string_view bytes) override {
    pmix_value_t value{};
    value.type = PMIX_BYTE_OBJECT;
    value.data.bo = {.bytes = const_cast<char*>(bytes.data()), .size = bytes.size()};
    require(pmix_.put(PMIX_GLOBAL, key_of(name).c_str(), &value), "publish a value");
  }

  void fence() override {
    require(pmix_.commit(), "hand over what this rank published");
    // Asks for all values on each host, so that a later lookup need not wait for another host.
    std::vector directives{flag(PMIX_COLLECT_DATA)};
    const auto [are_expected, limit] = take_absences();
    if (limit) directives.push_back(time_limit(static_cast<int>(limit->count())));
    const pmix_status_t status = pmix_.fence(nullptr, 0, directives.data(), directives.size());
    if (are_expected && !has_succeeded(status)) {
      fail(Errc::lost, "not every rank has joined the job: {}", pmix_.describe(status));
    }
    require(status, "meet the other ranks");
  }

  void barrier() override { require(pmix_.fence(nullptr, 0, nullptr, 0), "meet the other ranks"); }

  [[nodiscard]] std::string lookup(Process owner, std::string_view name) override {
    // A server waits for a missing value to be published. With PMIX_IMMEDIATE it would not, but
    // then PRRTE's does not find the values of other hosts. The server's timer runs on while the
    // job is suspended, which must cost only one of several tries.
    constexpr int tries = 5;
    const Value value = get(static_cast<int>(owner), key_of(name).c_str(), time_limit(5), tries);
    if (!value || value->type != PMIX_BYTE_OBJECT) {
      fail(Errc::system, "process {} has published no '{}'", owner, name);
    }
    return std::string{std::string_view{value->data.bo.bytes, value->data.bo.size}};
  }

  void leave() override { require(pmix_.finalize(nullptr, 0), "leave the job"); }

  [[noreturn]] void abort(int status) override {
    prepare_abort(status);
    pmix_.abort(abort_status(status), "the job was aborted", nullptr, 0);
    std::_Exit(abort_status(status));
  }

  [[nodiscard]] std::optional<int> universe_size() override {
    return number_in(get(PMIX_RANK_WILDCARD, PMIX_UNIV_SIZE, flag(PMIX_OPTIONAL)));
  }

  void spawn(const SpawnRequest& request) override {
    std::deque<SpawnedApp> storage;
    std::vector<pmix_app_t> apps;
    apps.reserve(request.programs.size());
    for (const SpawnedProgram& program : request.programs) {
      apps.push_back(storage.emplace_back(program, request.parentage).describe());
    }
    pmix_nspace_t children{};
    // PRRTE would refuse children for whom no whole core is left.
    const std::string none = "none";
    const pmix_info_t unbound = text_directive(PMIX_BINDTO, none);
    const pmix_status_t status = pmix_.spawn(&unbound, 1, apps.data(), apps.size(), children);
    if (has_succeeded(status)) return;
    fail(Errc::spawn, "the launcher has not started the processes: {}", pmix_.describe(status));
  }

  NameService* name_service() override { return this; }

 private:
  bool publish_name(const std::string& name, const std::string& port) override {
    if (look_up_name(name)) return false;  // a server may keep both
    const std::array entries{text_directive(key_of(name), port), whole_session()};
    return has_succeeded(pmix_.publish(entries.data(), entries.size()));
  }
  bool unpublish_name(const std::string& name) override {
    std::string key = key_of(name);
    std::array<char*, 2> keys{key.data(), nullptr};
    const pmix_info_t range = whole_session();
    return look_up_name(name) && has_succeeded(pmix_.unpublish(keys.data(), &range, 1));
  }
  std::optional<std::string> look_up_name(const std::string& name) override {
    pmix_pdata_t found{};
    key_of(name).copy(found.key, PMIX_MAX_KEYLEN);
    const pmix_info_t range = whole_session();
    if (!has_succeeded(pmix_.look_up(&found, 1, &range, 1)) || found.value.type != PMIX_STRING) {
      return std::nullopt;
    }
    const std::unique_ptr<char, decltype(&std::free)> port{found.value.data.string, std::free};
    return port.get();
  }

  static bool has_succeeded(pmix_status_t status) {
    return status == PMIX_SUCCESS || status == PMIX_OPERATION_SUCCEEDED;
  }

  void require(pmix_status_t status, std::string_view aim) const {
    if (has_succeeded(status)) return;
    fail(Errc::system, "PMIx cannot {}: {}", aim, pmix_.describe(status));
  }

  /// Null if the launcher has no such value.
  [[nodiscard]] Value get(pmix_rank_t rank, const char* key,
                          const pmix_info_t& wait = flag(PMIX_IMMEDIATE), int tries = 1) const {
    pmix_proc_t owner = name_;
    owner.rank = rank;
    pmix_value_t* answer = nullptr;
    pmix_status_t status = PMIX_ERR_TIMEOUT;
    for (; tries > 0 && status == PMIX_ERR_TIMEOUT; --tries) {
      status = pmix_.get(&owner, key, &wait, 1, &answer);
    }
    if (status != PMIX_ERR_NOT_FOUND) require(status, fmt::format("look up {}", key));
    return Value{answer};
  }

  /// Slurm has PMI's compact map. PRRTE shows its clients none, and a small job is quicker to ask
  /// about each rank than to fence.
  ProcessMapping map_hosts() override {
    constexpr int most_asked_by_all = 256;
    const Value map = get(PMIX_RANK_WILDCARD, PMIX_ANL_MAP, flag(PMIX_OPTIONAL));
    if (map && map->type == PMIX_STRING && map->data.string != nullptr) {
      if (auto mapping = ProcessMapping::parse(map->data.string, size_)) return *std::move(mapping);
    }
    const auto name_of = [&](Process rank) { return host_name_of(rank); };
    return size_ <= most_asked_by_all ? ProcessMapping::from_names(size_, name_of)
                                      : map_by_names(name_of);
  }

  /// This host's server has the names at hand. PMIX_NODEID would be shorter, but under Slurm it is
  /// missing or wrong for ranks on other hosts.
  [[nodiscard]] std::string host_name_of(Process rank) const {
    const Value name = get(static_cast<int>(rank), PMIX_HOSTNAME);
    if (!name || name->type != PMIX_STRING || name->data.string == nullptr) {
      fail(Errc::system, "the launcher's PMIx server does not name the host of rank {}", rank);
    }
    return name->data.string;
  }

  Library pmix_;
  pmix_proc_t name_{};
};

}  // namespace

std::unique_ptr<Launcher> join_pmix() { return std::make_unique<PmixClient>(); }

}  // namespace weft::impl
