#include "base/io/test_server.h"

#include <netinet/in.h>
#include <sys/socket.h>

#include <array>
#include <utility>

#include "absl/log/absl_check.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_split.h"

namespace verbatim {
namespace {

// False at the end of the stream.
bool ReadMore(int connection, std::string& bytes) {
  std::array<char, 65536> buffer{};
  const ssize_t count = recv(connection, buffer.data(), buffer.size(), 0);
  if (count > 0) bytes.append(buffer.data(), count);
  return count > 0;
}

void SendAll(int connection, std::string_view bytes) {
  while (!bytes.empty()) {
    const ssize_t count = send(connection, bytes.data(), bytes.size(), MSG_NOSIGNAL);
    if (count <= 0) return;
    bytes.remove_prefix(count);
  }
}

}  // namespace

std::string TestServer::Response(int status, std::string_view body, std::string_view header) {
  return absl::StrCat("HTTP/1.1 ", status,
                      " Test\r\nConnection: close\r\nContent-Length: ", body.size(), "\r\n", header,
                      header.empty() ? "" : "\r\n", "\r\n", body);
}

TestServer::TestServer() : listener_(socket(AF_INET, SOCK_STREAM | SOCK_CLOEXEC, 0)) {
  sockaddr_in address{};
  address.sin_family = AF_INET;
  address.sin_addr.s_addr = htonl(INADDR_LOOPBACK);
  socklen_t size = sizeof(address);
  auto* generic = reinterpret_cast<sockaddr*>(&address);
  ABSL_PCHECK(bind(listener_.get(), generic, size) == 0 && listen(listener_.get(), 16) == 0 &&
              getsockname(listener_.get(), generic, &size) == 0);
  port_ = ntohs(address.sin_port);
  thread_ = std::thread([this] {
    while (true) {
      const FileDescriptor connection(accept(listener_.get(), nullptr, nullptr));
      if (!connection.valid()) return;
      Serve(connection.get());
    }
  });
}

TestServer::~TestServer() {
  shutdown(listener_.get(), SHUT_RDWR);
  thread_.join();
}

void TestServer::Serve(int connection) {
  std::string bytes;
  while (bytes.find("\r\n\r\n") == std::string::npos) {
    if (!ReadMore(connection, bytes)) return;
  }
  const size_t end = bytes.find("\r\n\r\n") + 4;
  const std::vector<std::string> words = absl::StrSplit(bytes, absl::MaxSplits(' ', 2));
  Request request{words.at(0), words.at(1), bytes.substr(0, end), bytes.substr(end)};
  if (request.head.find("Expect: 100") != std::string::npos) {
    SendAll(connection, "HTTP/1.1 100 Continue\r\n\r\n");
  }
  constexpr std::string_view kLength = "Content-Length: ";
  if (const size_t at = request.head.find(kLength); at != std::string::npos) {
    const size_t length = std::stoull(request.head.substr(at + kLength.size()));
    while (request.body.size() < length) {
      if (!ReadMore(connection, request.body)) return;
    }
  }
  const std::string response = Answer(request);
  SendAll(connection, response);
  while (response.empty() && ReadMore(connection, bytes)) bytes.clear();
}

std::string TestServer::Answer(const Request& request) {
  const std::scoped_lock lock(mutex_);
  requests_.push_back(request);
  if (handler_) return handler_(request);
  if (request.method == "PUT") {
    files_[request.target] = request.body;
    return Response(201);
  }
  const auto found = files_.find(request.target);
  return found == files_.end() ? Response(404) : Response(200, found->second);
}

void TestServer::SetHandler(Handler handler) {
  const std::scoped_lock lock(mutex_);
  handler_ = std::move(handler);
}

void TestServer::SetFile(const std::string& target, std::string content) {
  const std::scoped_lock lock(mutex_);
  files_[target] = std::move(content);
}

std::map<std::string, std::string> TestServer::files() const {
  const std::scoped_lock lock(mutex_);
  return files_;
}

std::vector<TestServer::Request> TestServer::requests() const {
  const std::scoped_lock lock(mutex_);
  return requests_;
}

}  // namespace verbatim
