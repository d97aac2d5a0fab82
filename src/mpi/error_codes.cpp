// Error codes: the predefined classes, the codes that carry the text of one error, and those that
// the program adds.
#include <algorithm>
#include <array>
#include <map>
#include <mutex>

#include "mpi/entry.hpp"
#include "mpi/errhandler.hpp"

namespace weft::mpi {
namespace {

struct PredefinedClass {
  int number;
  const char* name;
  const char* meaning;
};

#define WEFT_CLASS(name, meaning) \
  PredefinedClass { name, #name, meaning }
constexpr std::array predefined_classes{
    WEFT_CLASS(MPI_SUCCESS, "no error"),
    WEFT_CLASS(MPI_ERR_BUFFER, "invalid buffer"),
    WEFT_CLASS(MPI_ERR_COUNT, "invalid count"),
    WEFT_CLASS(MPI_ERR_TYPE, "invalid datatype"),
    WEFT_CLASS(MPI_ERR_TAG, "invalid tag"),
    WEFT_CLASS(MPI_ERR_COMM, "invalid communicator"),
    WEFT_CLASS(MPI_ERR_RANK, "invalid rank"),
    WEFT_CLASS(MPI_ERR_ROOT, "invalid root"),
    WEFT_CLASS(MPI_ERR_GROUP, "invalid group"),
    WEFT_CLASS(MPI_ERR_OP, "invalid operator"),
    WEFT_CLASS(MPI_ERR_TOPOLOGY, "invalid topology"),
    WEFT_CLASS(MPI_ERR_DIMS, "invalid dimensions"),
    WEFT_CLASS(MPI_ERR_ARG, "invalid argument"),
    WEFT_CLASS(MPI_ERR_UNKNOWN, "unknown error"),
    WEFT_CLASS(MPI_ERR_TRUNCATE, "message longer than its receive buffer"),
    WEFT_CLASS(MPI_ERR_OTHER, "error of no other class"),
    WEFT_CLASS(MPI_ERR_INTERN, "internal error"),
    WEFT_CLASS(MPI_ERR_IN_STATUS, "the error codes are in the statuses"),
    WEFT_CLASS(MPI_ERR_PENDING, "request not yet complete"),
    WEFT_CLASS(MPI_ERR_REQUEST, "invalid request"),
    WEFT_CLASS(MPI_ERR_ACCESS, "permission denied"),
    WEFT_CLASS(MPI_ERR_AMODE, "invalid file access mode"),
    WEFT_CLASS(MPI_ERR_BAD_FILE, "invalid file name"),
    WEFT_CLASS(MPI_ERR_CONVERSION, "a data conversion function failed"),
    WEFT_CLASS(MPI_ERR_DUP_DATAREP, "data representation defined twice"),
    WEFT_CLASS(MPI_ERR_FILE_EXISTS, "the file exists"),
    WEFT_CLASS(MPI_ERR_FILE_IN_USE, "the file is in use"),
    WEFT_CLASS(MPI_ERR_FILE, "invalid file"),
    WEFT_CLASS(MPI_ERR_INFO, "invalid info object"),
    WEFT_CLASS(MPI_ERR_INFO_KEY, "invalid info key"),
    WEFT_CLASS(MPI_ERR_INFO_VALUE, "invalid info value"),
    WEFT_CLASS(MPI_ERR_INFO_NOKEY, "no such info key"),
    WEFT_CLASS(MPI_ERR_IO, "input or output failed"),
    WEFT_CLASS(MPI_ERR_NAME, "no such service name"),
    WEFT_CLASS(MPI_ERR_NO_MEM, "out of memory"),
    WEFT_CLASS(MPI_ERR_NOT_SAME, "ranks disagree on a collective call"),
    WEFT_CLASS(MPI_ERR_NO_SPACE, "out of storage space"),
    WEFT_CLASS(MPI_ERR_NO_SUCH_FILE, "no such file"),
    WEFT_CLASS(MPI_ERR_PORT, "invalid port name"),
    WEFT_CLASS(MPI_ERR_QUOTA, "over quota"),
    WEFT_CLASS(MPI_ERR_READ_ONLY, "the file is read-only"),
    WEFT_CLASS(MPI_ERR_SERVICE, "invalid service name"),
    WEFT_CLASS(MPI_ERR_SPAWN, "processes could not be started"),
    WEFT_CLASS(MPI_ERR_UNSUPPORTED_DATAREP, "unsupported data representation"),
    WEFT_CLASS(MPI_ERR_UNSUPPORTED_OPERATION, "unsupported operation"),
    WEFT_CLASS(MPI_ERR_WIN, "invalid window"),
    WEFT_CLASS(MPI_ERR_BASE, "invalid base address"),
    WEFT_CLASS(MPI_ERR_LOCKTYPE, "invalid lock type"),
    WEFT_CLASS(MPI_ERR_KEYVAL, "invalid attribute key"),
    WEFT_CLASS(MPI_ERR_RMA_CONFLICT, "conflicting accesses to a window"),
    WEFT_CLASS(MPI_ERR_RMA_SYNC, "window access out of step with its synchronisation"),
    WEFT_CLASS(MPI_ERR_SIZE, "invalid size"),
    WEFT_CLASS(MPI_ERR_DISP, "invalid displacement"),
    WEFT_CLASS(MPI_ERR_ASSERT, "invalid assertion"),
    WEFT_CLASS(MPI_ERR_RMA_RANGE, "access outside the window"),
    WEFT_CLASS(MPI_ERR_RMA_ATTACH, "memory cannot be attached"),
    WEFT_CLASS(MPI_ERR_RMA_SHARED, "memory cannot be shared"),
    WEFT_CLASS(MPI_ERR_RMA_FLAVOR, "wrong kind of window"),
    WEFT_CLASS(MPI_ERR_SESSION, "invalid session"),
    WEFT_CLASS(MPI_ERR_PROC_ABORTED, "a peer has aborted"),
    WEFT_CLASS(MPI_ERR_VALUE_TOO_LARGE, "value too large for its argument"),
    WEFT_CLASS(MPI_ERR_ERRHANDLER, "invalid error handler"),
    WEFT_CLASS(MPI_ERR_ABI, "the binary interface is fixed otherwise"),
#ifdef MPIX_ERR_REVOKED
    WEFT_CLASS(MPIX_ERR_PROC_FAILED, "a process has failed"),
    WEFT_CLASS(MPIX_ERR_PROC_FAILED_PENDING, "a process that might have sent has failed"),
    WEFT_CLASS(MPIX_ERR_REVOKED, "the communicator has been revoked"),
#endif
    WEFT_CLASS(MPI_T_ERR_NOT_INITIALIZED, "the tools interface is not initialised"),
    WEFT_CLASS(MPI_T_ERR_INVALID_NAME, "no such variable, event or category"),
    WEFT_CLASS(MPI_T_ERR_INVALID, "invalid use of the tools interface"),
    WEFT_CLASS(MPI_T_ERR_MEMORY, "the tools interface is out of memory"),
    WEFT_CLASS(MPI_T_ERR_CANNOT_INIT, "the tools interface cannot be initialised"),
    WEFT_CLASS(MPI_T_ERR_INVALID_INDEX, "no variable, event, category or item has this index"),
    WEFT_CLASS(MPI_T_ERR_INVALID_ITEM, "the enumeration has no such item"),
    WEFT_CLASS(MPI_T_ERR_INVALID_HANDLE, "invalid handle of the tools interface"),
    WEFT_CLASS(MPI_T_ERR_OUT_OF_HANDLES, "the tools interface is out of handles"),
    WEFT_CLASS(MPI_T_ERR_OUT_OF_SESSIONS, "the tools interface is out of sessions"),
    WEFT_CLASS(MPI_T_ERR_INVALID_SESSION, "invalid session of the tools interface"),
    WEFT_CLASS(MPI_T_ERR_CVAR_SET_NOT_NOW, "the variable cannot be set now"),
    WEFT_CLASS(MPI_T_ERR_CVAR_SET_NEVER, "the variable can no longer be set"),
    WEFT_CLASS(MPI_T_ERR_PVAR_NO_STARTSTOP, "the variable cannot be started or stopped"),
    WEFT_CLASS(MPI_T_ERR_PVAR_NO_WRITE, "the variable cannot be written or reset"),
    WEFT_CLASS(MPI_T_ERR_PVAR_NO_ATOMIC, "the variable cannot be read and reset at once"),
    WEFT_CLASS(MPI_T_ERR_NOT_SUPPORTED, "the tools interface does not support this"),
    WEFT_CLASS(MPI_T_ERR_NOT_ACCESSIBLE, "that part of the tools interface is not accessible"),
};
#undef WEFT_CLASS

/// A code with text is its class plus a multiple of this. The program's are past MPI_ERR_LASTCODE.
constexpr int class_limit = 128;
/// Open MPI's ABI has no room for codes with a text, and its programs compare codes with classes.
/// So there each class keeps the text of its latest error.
constexpr bool are_codes_classes = MPI_ERR_LASTCODE < class_limit;

struct Codes {
  std::mutex mutex;
  std::array<std::pair<int, std::string>, 256> recent;
  int serial = 0;
  std::map<int, Described> added;
  int last_added = MPI_ERR_LASTCODE;
  int last_class = MPI_ERR_LASTCODE;

  auto& recent_slot(int code) {
    return recent[(are_codes_classes ? code : code / class_limit) % recent.size()];
  }

  int add(std::optional<int> error_class) {
    if (last_added == std::numeric_limits<int>::max()) fail(MPI_ERR_OTHER, "no error code is left");
    ++last_added;
    added[last_added] = {error_class.value_or(last_added), ""};
    return last_added;
  }

  Described& added_at(int code, const char* argument) {
    const auto found = added.find(code);
    if (found == added.end())
      fail(MPI_ERR_ARG, "{} {} was not added by the program", argument, code);
    return found->second;
  }

  /// As `added_at`, for one that is to be removed.
  const Described& bare_at(int code, const char* argument) {
    const Described& described = added_at(code, argument);
    if (!described.text.empty()) fail(MPI_ERR_ARG, "{} {} still has a string", argument, code);
    return described;
  }
};

Codes& codes() {
  static auto* const all = new Codes;
  return *all;
}

const PredefinedClass* find_predefined(int number) {
  const auto* const found = std::ranges::find(predefined_classes, number, &PredefinedClass::number);
  return found == predefined_classes.end() ? nullptr : found;
}

Described describe_valid(int code) {
  std::optional<Described> described = describe(code);
  if (!described) fail(MPI_ERR_ARG, "errorcode {} is no error code", code);
  return *std::move(described);
}

}  // namespace

int code_with_text(int error_class, std::string text) {
  const std::lock_guard lock{codes().mutex};
  if (!are_codes_classes)
    codes().serial = codes().serial % (MPI_ERR_LASTCODE / class_limit - 1) + 1;
  const int code = codes().serial * class_limit + error_class;
  codes().recent_slot(code) = {code, std::move(text)};
  return code;
}

std::optional<Described> describe(int code) {
  const std::lock_guard lock{codes().mutex};
  if (const auto found = codes().added.find(code); found != codes().added.end())
    return found->second;
  if (code == MPI_ERR_LASTCODE) return Described{code, "the last predefined error code"};
  const PredefinedClass* const plain = find_predefined(code);
  if (plain != nullptr && (!are_codes_classes || code == MPI_SUCCESS))
    return Described{code, plain->meaning};
  const PredefinedClass* const known = find_predefined(code % class_limit);
  if (code < 0 || code > MPI_ERR_LASTCODE || known == nullptr) return std::nullopt;
  if (known->number == MPI_SUCCESS) return std::nullopt;
  const auto& [recent_code, text] = codes().recent_slot(code);
  if (recent_code != code) return Described{known->number, known->meaning};
  return Described{known->number, fmt::format("{}: {}", known->meaning, text)};
}

std::string name_of_class(int error_class) {
  const PredefinedClass* const known = find_predefined(error_class);
  return known != nullptr ? known->name : fmt::format("error class {}", error_class);
}

const int& last_used_class() { return codes().last_class; }

WEFT_MPI_ANY_TIME(MPI_Error_class, int errorcode, int& errorclass) {
  errorclass = describe_valid(errorcode).error_class;
}

WEFT_MPI_ANY_TIME(MPI_Error_string, int errorcode, char* string, int& length) {
  length = write_text(describe_valid(errorcode).text, string, MPI_MAX_ERROR_STRING, "string");
}

WEFT_MPI_ANY_TIME(MPI_Add_error_class, int& errorclass) {
  const std::lock_guard lock{codes().mutex};
  errorclass = codes().last_class = codes().add(std::nullopt);
}

WEFT_MPI_ANY_TIME(MPI_Add_error_code, int errorclass, int& errorcode) {
  if (const auto known = describe(errorclass); !known || known->error_class != errorclass) {
    fail(MPI_ERR_ARG, "errorclass {} is no error class", errorclass);
  }
  const std::lock_guard lock{codes().mutex};
  errorcode = codes().add(errorclass);
}

WEFT_MPI_ANY_TIME(MPI_Add_error_string, int errorcode, std::string_view string) {
  if (string.size() >= MPI_MAX_ERROR_STRING) {
    fail(MPI_ERR_ARG, "string has {} characters, but the limit is {}", string.size(),
         MPI_MAX_ERROR_STRING - 1);
  }
  const std::lock_guard lock{codes().mutex};
  codes().added_at(errorcode, "errorcode").text = string;
}

WEFT_MPI_ANY_TIME(MPI_Remove_error_string, int errorcode) {
  const std::lock_guard lock{codes().mutex};
  codes().added_at(errorcode, "errorcode").text.clear();
}

WEFT_MPI_ANY_TIME(MPI_Remove_error_code, int errorcode) {
  const std::lock_guard lock{codes().mutex};
  if (codes().bare_at(errorcode, "errorcode").error_class == errorcode) {
    fail(MPI_ERR_ARG, "errorcode {} is an error class", errorcode);
  }
  codes().added.erase(errorcode);
}

WEFT_MPI_ANY_TIME(MPI_Remove_error_class, int errorclass) {
  const std::lock_guard lock{codes().mutex};
  if (codes().bare_at(errorclass, "errorclass").error_class != errorclass) {
    fail(MPI_ERR_ARG, "errorclass {} is no error class", errorclass);
  }
  int last_class = MPI_ERR_LASTCODE;
  for (const auto& [code, described] : codes().added) {
    if (code == errorclass) continue;
    if (described.error_class == errorclass) {
      fail(MPI_ERR_ARG, "errorclass {} still has the error code {}", errorclass, code);
    }
    last_class = std::max(last_class, described.error_class);
  }
  codes().added.erase(errorclass);
  codes().last_class = last_class;
}

}  // namespace weft::mpi
