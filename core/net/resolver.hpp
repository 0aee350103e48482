#pragma once

#include <functional>
#include <map>
#include <memory>
#include <optional>
#include <string>

#include "core/base/time.hpp"
#include "core/net/asio.hpp"

namespace covey::net {

// Looks host names up for an event loop, and remembers the last good addresses of each.
//
// A look-up cannot be cancelled, so each runs on a thread that nobody waits for. The look-up
// outlives the attempt to connect that began it, and later attempts share it. Use a resolver only
// on the loop's thread.
class Resolver {
 public:
  struct Answer {
    Addresses addresses;
    // Says why there is no fresh answer. If there are addresses too, they are the last good ones.
    std::string problem;
  };
  using Callback = std::function<void(const Answer&)>;

  static constexpr const char* kUnanswered = "the DNS look-up of its name has had no answer";

  explicit Resolver(asio::io_context& io);
  ~Resolver();
  Resolver(const Resolver&) = delete;
  Resolver& operator=(const Resolver&) = delete;

  // Calls back later, on the loop. The last good addresses stand in for a look-up that is slow or
  // fails, until a name server says that the name is gone. `host` may also be an IP address.
  void resolve(const std::string& host, Callback callback);
  // Blocks until the look-up ends, so call it only before the loop runs. Returns nothing once the
  // look-up has lasted for `timeout`.
  std::optional<Addresses> resolve_within(const std::string& host, Milliseconds timeout);

 private:
  struct Name;
  struct Notifier;

  Name& look_up(const std::string& host);
  void finish(const std::string& host);
  static void answer(Name& name, std::string problem);

  asio::io_context& io_;
  std::shared_ptr<Notifier> notifier_;
  std::map<std::string, std::unique_ptr<Name>> names_;
};

// Returns nothing if `host` is a name rather than an IP address.
std::optional<asio::ip::address> parse_address(const std::string& host);

// To a server, "localhost" is 127.0.0.1, whatever a look-up would say.
inline std::string pin_localhost(const std::string& host) {
  return host == "localhost" ? "127.0.0.1" : host;
}

}  // namespace covey::net
