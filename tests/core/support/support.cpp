#include "tests/core/support/support.hpp"

#include <arpa/inet.h>
#include <poll.h>
#include <sys/socket.h>

#include <array>
#include <filesystem>
#include <fstream>
#include <thread>

#include "core/base/byte_queue.hpp"
#include "core/base/check.hpp"
#include "core/os/system.hpp"
#include "core/protocol/handshake.hpp"

namespace covey::test {

namespace fs = std::filesystem;

bool eventually(const std::function<bool()>& condition) {
  const Instant deadline = os::now() + kTestTimeout;
  while (!condition()) {
    if (os::now() > deadline) {
      return false;
    }
    std::this_thread::sleep_for(Milliseconds{2});
  }
  return true;
}

TempDirectory::TempDirectory() : root_(fs::temp_directory_path() / "covey-test-XXXXXX") {
  check(mkdtemp(root_.data()) != nullptr, "there is a temporary directory");
}

TempDirectory::~TempDirectory() {
  fs::remove_all(root_);
}

std::string TempDirectory::write(const std::string& name, std::string_view content) const {
  fs::create_directories(fs::path(path(name)).parent_path());
  std::ofstream(path(name), std::ios::binary) << content;
  return path(name);
}

Socket::Socket(const std::string& address)
    : socket_(socket(AF_INET, SOCK_STREAM | SOCK_CLOEXEC, 0)) {
  const std::size_t colon = address.find(':');
  const sockaddr_in to{.sin_family = AF_INET,
                       .sin_port = htons(std::stoi(address.substr(colon + 1))),
                       .sin_addr = {inet_addr(address.substr(0, colon).c_str())}};
  if (connect(socket_.get(), reinterpret_cast<const sockaddr*>(&to), sizeof to) != 0) {
    os::throw_last_error("cannot connect to " + address);
  }
}

bool Socket::send(BytesView bytes) {
  return ::send(socket_.get(), bytes.data(), bytes.size(), MSG_NOSIGNAL) == std::ssize(bytes);
}

void Socket::finish_sending() {
  shutdown(socket_.get(), SHUT_WR);
}

Bytes Socket::receive(std::size_t bytes, Duration timeout) {
  Bytes received;
  std::array<char, 16384> buffer{};
  pollfd entry{socket_.get(), POLLIN, 0};
  while (received.size() < bytes && !ended_ &&
         poll(&entry, 1, static_cast<int>(timeout / Milliseconds{1})) == 1) {
    const ssize_t size =
        recv(socket_.get(), buffer.data(), std::min(buffer.size(), bytes - received.size()), 0);
    ended_ = size <= 0;
    reset_ = size < 0;
    received.append(buffer.data(), ended_ ? 0 : size);
  }
  return received;
}

std::string ask_word(const std::string& address, std::string_view word) {
  Socket socket(address);
  socket.send(word);
  return socket.receive_all();
}

Session::Session(const std::string& address, const Credentials& resumed) : socket(address) {
  Bytes hello;
  write_frame(hello,
              protocol::ConnectRequest{
                  .timeout_ms = 30'000, .session = resumed.id, .password = resumed.password});
  socket.send(hello);
}

Session::Session(const std::string& address) : Session(address, {}) {
  check(await_handshake(), "the server grants a session");
}

bool Session::await_handshake(Duration timeout) {
  const Bytes bytes = frame(timeout).value_or("");
  const auto response = protocol::read_connect_response(bytes);
  if (!response || response->timeout_ms == 0) {
    return false;
  }
  credentials = {response->session, Bytes(response->password)};
  return true;
}

void Session::send_create(BytesView path, BytesView data, protocol::CreateMode mode) {
  socket.send(request(protocol::Opcode::create,
                      protocol::CreateRequest{
                          path, data, {{protocol::permission::kAll, "world", "anyone"}}, mode}));
}

std::optional<Bytes> Session::frame(Duration timeout) {
  const auto length = claimed_length(socket.receive(kLengthBytes, timeout));
  return length ? std::optional(socket.receive(*length)) : std::nullopt;
}

std::optional<protocol::Error> Session::outcome(Duration timeout) {
  const auto header = decode<protocol::ReplyHeader>(frame(timeout).value_or(""));
  return header ? std::optional(header->error) : std::nullopt;
}

bool Session::create(BytesView path, BytesView data, protocol::CreateMode mode) {
  send_create(path, data, mode);
  return outcome() == protocol::Error::ok;
}

bool Session::exists(BytesView path) {
  socket.send(request(protocol::Opcode::exists, protocol::ReadRequest{path, false}));
  const auto error = outcome();
  check(error.has_value(), "the server answers a read");
  return error == protocol::Error::ok;
}

}  // namespace covey::test
