#pragma once

#include <boost/asio/io_context.hpp>
#include <boost/asio/ip/address.hpp>
#include <chrono>
#include <functional>
#include <map>
#include <memory>
#include <optional>
#include <string>
#include <vector>

namespace covey::net {

using Addresses = std::vector<boost::asio::ip::address>;

// Looks host names up for an event loop, and remembers each one's last good addresses.
//
// A look-up cannot be cancelled, so each has a thread that nobody waits for. It outlives the
// attempt to connect that began it, and later attempts share it. Use this on the loop alone.
class Resolver {
 public:
  struct Answer {
    Addresses addresses;
    // Why there is no fresh answer. If there are addresses too, they are the last good ones.
    std::string problem;
  };
  using Callback = std::function<void(const Answer&)>;

  static constexpr const char* kUnanswered = "the DNS look-up of its name has had no answer";

  explicit Resolver(boost::asio::io_context& io);
  ~Resolver();
  Resolver(const Resolver&) = delete;
  Resolver& operator=(const Resolver&) = delete;

  // Calls back later, on the loop. The last good addresses stand in for a look-up that is slow or
  // fails, until a name server says that the name is gone. `host` may also be an address.
  void resolve(const std::string& host, Callback callback);
  // For use before the loop runs. Blocks until the look-up ends, or gives nothing once it has
  // lasted for `patience`.
  std::optional<Addresses> resolve_within(const std::string& host, std::chrono::seconds timeout);

 private:
  struct Name;
  struct Notifier;

  Name& look_up(const std::string& host);
  void finish(const std::string& host);
  static void answer(Name& name, std::string trouble);

  boost::asio::io_context& io_;
  std::shared_ptr<Notifier> notifier_;
  std::map<std::string, std::unique_ptr<Name>> names_;
};

}  // namespace covey::net
