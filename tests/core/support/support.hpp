#pragma once

// Helpers for tests of real servers: temporary directories, and a client that works on raw frames.

#include <cstdint>
#include <functional>
#include <optional>
#include <string>

#include "core/base/codec.hpp"
#include "core/base/time.hpp"
#include "core/os/descriptor.hpp"
#include "core/protocol/records.hpp"

namespace covey::test {

inline constexpr Duration kTestTimeout = std::chrono::seconds{20};
// A test listens this long when it expects to hear nothing.
inline constexpr Duration kQuietPeriod = Milliseconds{150};

bool eventually(const std::function<bool()>& condition);

// Returns the message of the exception, or an empty string if `action` returns.
template <typename Error>
std::string message_of(const std::function<void()>& action) {
  try {
    action();
  } catch (const Error& error) {
    return error.what();
  }
  return {};
}

#define EXPECT_CONTAINS(whole, part) EXPECT_PRED_FORMAT2(testing::IsSubstring, part, whole)

class TempDirectory {
 public:
  TempDirectory();
  ~TempDirectory();

  TempDirectory(const TempDirectory&) = delete;
  TempDirectory& operator=(const TempDirectory&) = delete;

  std::string path(const std::string& name) const { return root_ + "/" + name; }
  // Makes any directories on the way, and returns the path.
  std::string write(const std::string& name, std::string_view content) const;

 private:
  std::string root_;
};

class Socket {
 public:
  // `address` is "a.b.c.d:port". Throws std::system_error if the connection is refused.
  explicit Socket(const std::string& address);

  bool send(BytesView bytes);
  void finish_sending();
  // Returns fewer bytes if the connection ends or the time passes.
  Bytes receive(std::size_t bytes, Duration timeout = kTestTimeout);
  Bytes receive_all() { return receive(SIZE_MAX); }

  bool ended() const { return ended_; }
  bool was_reset() const { return reset_; }

 private:
  os::Descriptor socket_;
  bool ended_ = false;
  bool reset_ = false;
};

std::string ask_word(const std::string& address, std::string_view word);

struct Credentials {
  SessionId id{};
  Bytes password;
};

class Session {
 public:
  // Sends the request to resume a session, and does not wait for the response.
  Session(const std::string& address, const Credentials& resumed);
  // Waits for a new session.
  explicit Session(const std::string& address);

  // Returns false if the session is refused, or the request is not answered.
  bool await_handshake(Duration timeout = kTestTimeout);

  template <typename... Body>
  Bytes request(protocol::Opcode opcode, const Body&... body) {
    Bytes frame;
    Writer(frame).write_frame(protocol::RequestHeader{++xid_, opcode}, body...);
    return frame;
  }
  void send_create(BytesView path, BytesView data = {},
                   protocol::CreateMode mode = protocol::CreateMode::persistent);

  std::optional<Bytes> frame(Duration timeout = kTestTimeout);
  std::optional<protocol::Error> outcome(Duration timeout = kTestTimeout);

  bool create(BytesView path, BytesView data = {},
              protocol::CreateMode mode = protocol::CreateMode::persistent);
  bool exists(BytesView path);

  Socket socket;
  Credentials credentials;

 private:
  std::int32_t xid_ = 0;
};

}  // namespace covey::test
