// Asking about a communicator, and its hints, name and attributes.
#include "mpi/communicator.hpp"

#include <array>
#include <climits>

#include "comm/collective_logging.hpp"
#include "comm/communicator.hpp"
#include "comm/job.hpp"
#include "mpi/entry.hpp"
#include "mpi/group.hpp"

namespace weft::mpi {
namespace {

/// Promises that a program may make. Weft reports them back, and is correct with or without them.
constexpr std::array assertions{"mpi_assert_no_any_tag", "mpi_assert_no_any_source",
                                "mpi_assert_exact_length", "mpi_assert_allow_overtaking",
                                "mpi_assert_strict_persistent_collective_ordering"};

/// Null for one that is not set.
const int* predefined_attribute(int keyval) {
  static constexpr int host = MPI_PROC_NULL;
  static constexpr int io_rank = MPI_ANY_SOURCE;
  static constexpr int clocks_agree = 0;
  static const int program = impl::program_number();
  switch (keyval) {
    case MPI_TAG_UB:
      return &impl::envelope_limits.greatest_tag;
    case MPI_HOST:
      return &host;
    case MPI_IO:
      return &io_rank;
    case MPI_WTIME_IS_GLOBAL:
      return &clocks_agree;
    case MPI_APPNUM:
      return &program;
    case MPI_UNIVERSE_SIZE: {
      static const std::optional<int> universe = impl::universe_size();
      return universe ? &*universe : nullptr;
    }
    case MPI_LASTUSEDCODE:
      return &last_used_class();
    default:
      return nullptr;
  }
}

}  // namespace

void Comm::rename(std::string_view text) {
  name.set(text);
  impl::name_communicator(core(), std::string{text.substr(0, MPI_MAX_OBJECT_NAME - 1)});
}

Comm& Comm::adopt(const impl::CommunicatorPtr& core, MPI_Comm predefined) {
  if (!core->attachment) core->attachment = std::make_shared<Comm>(*core);
  core->failure.needs_acknowledgement = true;
  Comm& comm = *of(*core);
  const std::shared_ptr<Comm> through_core{core, &comm};
  if (predefined != MPI_COMM_NULL) table.predefine(predefined, through_core);
  comm.handle_ = predefined != MPI_COMM_NULL ? predefined : table.add(through_core);
  return comm;
}

void Comm::serve(impl::Communicator& core, const std::shared_ptr<ErrorTarget>& owner) {
  const auto comm = std::make_shared<Comm>(core);
  comm->owner_ = owner;
  core.attachment = comm;
}

std::shared_ptr<ErrorTarget> Comm::error_target_of(const impl::Communicator& core) {
  std::shared_ptr<Comm> comm = of(core);
  if (!comm) return nullptr;
  const auto& owner = comm->owner_;
  return owner ? owner->lock() : comm;
}

MPI_Comm Comm::adopt_child(const impl::CommunicatorPtr& child, const Info* hints) const {
  if (!child) return MPI_COMM_NULL;
  Comm& comm = adopt(child);
  comm.inherit_errhandler(*this);
  comm.session = session;
  comm.set_hints(hints);
  return comm.handle();
}

void Comm::free(void (*before_end)(impl::Communicator&)) {
  if (table.is_predefined(handle_)) {
    fail(MPI_ERR_COMM, "comm is {}, which cannot be freed",
         handle_ == MPI_COMM_SELF ? "MPI_COMM_SELF" : "MPI_COMM_WORLD");
  }
  attributes.clear(handle_);
  send_buffer.detach();
  if (before_end != nullptr) before_end(core());
  table.remove(handle_, "comm");
}

impl::Communicator& Comm::require_intra() const {
  if (core_->is_inter())
    fail(MPI_ERR_COMM, "comm {:#x} is an intercommunicator", abi::bits_of(handle_));
  return *core_;
}

impl::Communicator& Comm::require_inter() const {
  if (!core_->is_inter())
    fail(MPI_ERR_COMM, "comm {:#x} is no intercommunicator", abi::bits_of(handle_));
  return *core_;
}

void Comm::set_hints(const Info* info) {
  if (info == nullptr) return;
  for (const char* const key : assertions) {
    const std::optional<std::string> value = info->get(key);
    if (value && (*value == "true" || *value == "false")) hints_.set(key, *value);
  }
}

Info::Entries Comm::hints() const {
  Info::Entries entries;
  for (const char* const key : assertions)
    entries.emplace_back(key, hints_.get(key).value_or("false"));
  entries.emplace_back("mpi_memory_alloc_kinds", memory_kinds);
  return entries;
}

bool Comm::get_attribute(int keyval, void* value, AttributeFlavour reader) const {
  const std::optional<abi::PredefinedKey> key = abi::predefined_key(keyval);
  if (!key) return attributes.get(keyval, value, reader);
  not_null(value, "value");
  const int* const found = predefined_attribute(key->keyval);
  if (found == nullptr) return false;
  if (key->by_value || reader != AttributeFlavour::pointer) {
    *static_cast<MPI_Aint*>(value) = *found;
  } else {
    *static_cast<const int**>(value) = found;
  }
  return true;
}

WEFT_MPI(MPI_Comm_size, const Comm& comm, int& size) { size = comm.core().size(); }

WEFT_MPI(MPI_Comm_rank, const Comm& comm, int& rank) { rank = comm.core().rank(); }

WEFT_MPI(MPI_Comm_group, const Comm& comm, MPI_Group& group) {
  group = create_group(comm.core().group(), comm.session);
}

WEFT_MPI(MPI_Comm_test_inter, const Comm& comm, int& flag) { flag = comm.core().is_inter(); }

WEFT_MPI(MPI_Comm_remote_size, const Comm& comm, int& size) {
  size = comm.require_inter().peers().size();
}

WEFT_MPI(MPI_Comm_remote_group, const Comm& comm, MPI_Group& group) {
  group = create_group(comm.require_inter().peers(), comm.session);
}

WEFT_MPI(MPI_Comm_compare, const Comm& comm1, const Comm& comm2, int& result) {
  const int local = compare(comm1.core().group(), comm2.core().group());
  const int remote = compare(comm1.core().peers(), comm2.core().peers());
  if (local == MPI_UNEQUAL || remote == MPI_UNEQUAL) {
    result = MPI_UNEQUAL;
  } else if (local == MPI_SIMILAR || remote == MPI_SIMILAR) {
    result = MPI_SIMILAR;
  } else {
    result = &comm1 == &comm2 ? MPI_IDENT : MPI_CONGRUENT;
  }
}

WEFT_MPI(MPI_Comm_set_info, Comm& comm, const Info* info) { comm.set_hints(info); }

WEFT_MPI(MPI_Comm_get_info, const Comm& comm, MPI_Info& info) { info = create_info(comm.hints()); }

WEFT_MPI(MPI_Comm_set_name, Comm& comm, std::string_view name) { comm.rename(name); }

WEFT_MPI(MPI_Comm_get_name, const Comm* comm, char* name, int& length) {
  length = comm != nullptr ? comm->name.write(name)
                           : write_text("MPI_COMM_NULL", name, MPI_MAX_OBJECT_NAME, "name");
}

WEFT_MPI_ATTRIBUTES(Comm, comm, abi::Kind::communicator)

WEFT_MPI_OLD_NAME(MPI_Keyval_create, MPI_Comm_create_keyval);
WEFT_MPI_OLD_NAME(MPI_Keyval_free, MPI_Comm_free_keyval);
WEFT_MPI_OLD_NAME(MPI_Attr_put, MPI_Comm_set_attr);
WEFT_MPI_OLD_NAME(MPI_Attr_get, MPI_Comm_get_attr);
WEFT_MPI_OLD_NAME(MPI_Attr_delete, MPI_Comm_delete_attr);

}  // namespace weft::mpi
