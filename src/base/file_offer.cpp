#include "base/file_offer.hpp"

#include <fcntl.h>
#include <poll.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/un.h>

#include <array>
#include <cstring>

#include "base/error.hpp"
#include "base/integers.hpp"

namespace weft::impl {
namespace {

struct FileIdentity {
  /// Zeros for a descriptor that is not open.
  static FileIdentity of(int file) {
    struct stat status{};
    ::fstat(file, &status);
    return {status.st_dev, status.st_ino};
  }
  bool operator==(const FileIdentity&) const = default;

  std::uint64_t device = 0;
  std::uint64_t inode = 0;
};

struct FileTicket {
  FileIdentity identity;
  SocketName socket{};
  std::uint64_t secret = 0;
  /// As the owner sees them. In another PID namespace they may name any file of any process.
  pid_t owner = 0;
  int descriptor = 0;
};

/// One byte with one descriptor.
struct FileMessage {
  FileMessage() = default;
  FileMessage(const FileMessage&) = delete;
  FileMessage& operator=(const FileMessage&) = delete;

  char byte = 0;
  iovec data{&byte, 1};
  alignas(cmsghdr) std::array<char, CMSG_SPACE(sizeof(int))> control{};
  msghdr header{.msg_iov = &data,
                .msg_iovlen = 1,
                .msg_control = control.data(),
                .msg_controllen = control.size()};
};

bool send_file(int socket, int file, sockaddr_un to, socklen_t to_size) {
  FileMessage message;
  message.header.msg_name = &to;
  message.header.msg_namelen = to_size;
  cmsghdr* const rights = CMSG_FIRSTHDR(&message.header);
  *rights = {.cmsg_len = CMSG_LEN(sizeof file), .cmsg_level = SOL_SOCKET, .cmsg_type = SCM_RIGHTS};
  std::memcpy(CMSG_DATA(rights), &file, sizeof file);
  // The socket's buffer fills if hundreds of receivers have yet to get a core.
  while (::sendmsg(socket, &message.header, MSG_NOSIGNAL) < 0) {
    if (errno != EAGAIN && errno != ETOOMANYREFS) return false;
    ::poll(nullptr, 0, 1);
  }
  return true;
}

FileDescriptor ask_for_file(const FileDescriptor& socket, std::uint64_t secret) {
  // The reply needs an address to go to, and a bare family has the kernel pick one.
  const sockaddr any{.sa_family = AF_UNIX};
  FileMessage reply;
  if (::bind(socket.get(), &any, sizeof any.sa_family) != 0 ||
      TEMP_FAILURE_RETRY(::send(socket.get(), &secret, sizeof secret, MSG_NOSIGNAL)) < 0 ||
      TEMP_FAILURE_RETRY(::recvmsg(socket.get(), &reply.header, MSG_CMSG_CLOEXEC)) < 0) {
    return {};
  }
  int file = -1;
  errno = EMFILE;  // the one reason for which the kernel drops a descriptor here
  if (const cmsghdr* const rights = CMSG_FIRSTHDR(&reply.header)) {
    std::memcpy(&file, CMSG_DATA(rights), sizeof file);
  }
  return FileDescriptor{file};
}

// O_PATH gives no access and has no effect on a device or a pipe, whatever the path leads to.
FileDescriptor open_through_proc(const FileTicket& ticket) {
  const std::string path = fmt::format("/proc/{}/fd/{}", ticket.owner, ticket.descriptor);
  const FileDescriptor found{::open(path.c_str(), O_PATH | O_CLOEXEC)};
  if (FileIdentity::of(found.get()) != ticket.identity) return {};
  return FileDescriptor{
      ::open(fmt::format("/proc/self/fd/{}", found.get()).c_str(), O_RDWR | O_CLOEXEC)};
}

}  // namespace

FileOffer::FileOffer(int file) : file_{file}, secret_{random_word()} {}

std::string FileOffer::ticket() const {
  const FileTicket ticket{FileIdentity::of(file_), listener_.name, secret_, ::getpid(), file_};
  return {reinterpret_cast<const char*>(&ticket), sizeof ticket};
}

bool FileOffer::serve(std::chrono::milliseconds limit) const {
  const int socket = listener_.socket.get();
  pollfd watched{.fd = socket, .events = POLLIN};
  ::poll(&watched, 1, static_cast<int>(limit.count()));
  std::uint64_t secret = 0;
  sockaddr_un asker{};
  socklen_t size = sizeof asker;
  const ssize_t count =
      ::recvfrom(socket, &secret, sizeof secret, 0, reinterpret_cast<sockaddr*>(&asker), &size);
  if (count != sizeof secret || secret != secret_) return false;
  if (!send_file(socket, file_, asker, size)) fail_system("cannot hand a file to another rank");
  return true;
}

FileDescriptor take_offered_file(std::string_view bytes, const char* what) {
  FileTicket ticket;
  if (bytes.size() != sizeof ticket) fail(Errc::system, "the offer of {} is damaged", what);
  std::memcpy(&ticket, bytes.data(), sizeof ticket);

  if (const FileDescriptor socket = connect_to(ticket.socket)) {
    FileDescriptor file = ask_for_file(socket, ticket.secret);
    if (!file) fail_system("cannot get {}", what);
    if (FileIdentity::of(file.get()) == ticket.identity) return file;
  } else if (errno != ECONNREFUSED) {
    fail_system("cannot ask for {}", what);
  }
  if (FileDescriptor file = open_through_proc(ticket)) return file;
  fail(Errc::system,
       "cannot get {}: the process that has it has ended, or is both in another network namespace "
       "and hidden in /proc; the ranks of a node must share either their network namespace, or "
       "their user and PID namespaces",
       what);
}

}  // namespace weft::impl
