// An HTTP server on the loopback interface, for tests. It takes one connection at a time.
#ifndef VERBATIM_BASE_IO_TEST_SERVER_H_
#define VERBATIM_BASE_IO_TEST_SERVER_H_

#include <functional>
#include <map>
#include <mutex>
#include <string>
#include <string_view>
#include <thread>
#include <vector>

#include "base/io/file.h"

namespace verbatim {

class TestServer {
 public:
  struct Request {
    std::string method;
    std::string target;
    std::string head;
    std::string body;
  };
  // Returns the bytes to send. If there are none, the server keeps silent until the client leaves.
  using Handler = std::function<std::string(const Request&)>;

  static std::string Response(int status, std::string_view body = "", std::string_view header = "");

  // Until it is given a handler, it stores what is PUT and serves that to GET.
  TestServer();
  ~TestServer();

  void SetHandler(Handler handler);
  void SetFile(const std::string& target, std::string content);
  std::map<std::string, std::string> files() const;
  std::vector<Request> requests() const;

  int port() const { return port_; }
  std::string url() const { return "http://127.0.0.1:" + std::to_string(port_); }

 private:
  void Serve(int connection);
  std::string Answer(const Request& request);

  FileDescriptor listener_;
  int port_ = 0;
  mutable std::mutex mutex_;
  Handler handler_;
  std::map<std::string, std::string> files_;
  std::vector<Request> requests_;
  std::thread thread_;
};

}  // namespace verbatim

#endif  // VERBATIM_BASE_IO_TEST_SERVER_H_
