#include "core/net/resolver.hpp"

#include <future>
#include <mutex>
#include <system_error>
#include <utility>

#include "core/base/parse.hpp"
#include "core/os/signals.hpp"
#include "core/os/socket.hpp"

namespace covey::net {
namespace {

// A healthy name server answers within this time, so a name that has moved is followed at once.
constexpr Milliseconds kWaitForFreshAnswer{100};

Addresses addresses_of(const os::HostLookup& lookup) {
  Addresses addresses;
  for (const std::string& address : lookup.addresses) {
    addresses.push_back(asio::ip::make_address(address));
  }
  return addresses;
}

}  // namespace

std::optional<asio::ip::address> parse_address(const std::string& host) {
  ErrorCode is_name;
  const auto address = asio::ip::make_address(host, is_name);
  return is_name ? std::nullopt : std::optional(address);
}

struct Resolver::Name {
  asio::steady_timer fallback_timer;
  Addresses last_good;
  std::shared_future<os::HostLookup> lookup;  // The future is valid until finish() has run.
  std::chrono::steady_clock::time_point began;
  std::vector<Callback> callbacks;
};

// Lets a look-up's thread reach the resolver, which may have been destroyed meanwhile.
struct Resolver::Notifier : std::enable_shared_from_this<Notifier> {
  void report(const std::string& host) {
    const std::scoped_lock lock(mutex);
    if (resolver != nullptr) {
      asio::post(resolver->io_, [self = shared_from_this(), host] {
        if (self->resolver != nullptr) {
          self->resolver->finish(host);
        }
      });
    }
  }

  std::mutex mutex;
  Resolver* resolver = nullptr;
};

Resolver::Resolver(asio::io_context& io) : io_(io), notifier_(std::make_shared<Notifier>()) {
  notifier_->resolver = this;
}

Resolver::~Resolver() {
  const std::scoped_lock lock(notifier_->mutex);
  notifier_->resolver = nullptr;
}

void Resolver::resolve(const std::string& host, Callback callback) {
  if (const auto address = parse_address(host)) {
    asio::post(io_,
               [callback = std::move(callback), only = Answer{{*address}}] { callback(only); });
    return;
  }
  Name& name = look_up(host);
  name.callbacks.push_back(std::move(callback));
  if (!name.last_good.empty()) {
    name.fallback_timer.expires_at(name.began + kWaitForFreshAnswer);
    name.fallback_timer.async_wait([&name](ErrorCode cancelled) {
      if (!cancelled && !name.last_good.empty()) {
        answer(name, kUnanswered);
      }
    });
  }
}

std::optional<Addresses> Resolver::resolve_within(const std::string& host, Milliseconds timeout) {
  if (const auto address = parse_address(host)) {
    return Addresses{*address};
  }
  const Name& name = look_up(host);
  if (name.lookup.wait_until(name.began + timeout) != std::future_status::ready) {
    return std::nullopt;
  }
  return addresses_of(name.lookup.get());
}

Resolver::Name& Resolver::look_up(const std::string& host) {
  auto& name = names_[host];
  if (!name) {
    name = std::make_unique<Name>(Name{asio::steady_timer(io_)});
  }
  if (name->lookup.valid()) {
    return *name;
  }
  const auto promise = std::make_shared<std::promise<os::HostLookup>>();
  name->lookup = promise->get_future().share();
  name->began = std::chrono::steady_clock::now();
  try {
    os::start_thread_without_signals([promise, host, notifier = notifier_] {
      promise->set_value(os::look_up_host(host));
      notifier->report(host);
    }).detach();
  } catch (const std::system_error& no_thread) {
    promise->set_value({.error = no_thread.code().message()});
    notifier_->report(host);
  }
  return *name;
}

void Resolver::finish(const std::string& host) {
  Name& name = *names_.at(host);
  const os::HostLookup lookup = std::exchange(name.lookup, {}).get();
  if (lookup.is_definite) {
    name.last_good = addresses_of(lookup);
  }
  name.fallback_timer.cancel();
  answer(name, lookup.error.empty()
                   ? ""
                   : "the DNS look-up of its name failed: " + lower_case(lookup.error));
}

void Resolver::answer(Name& name, std::string problem) {
  const Answer result{name.last_good, std::move(problem)};
  for (const Callback& callback : std::exchange(name.callbacks, {})) {
    callback(result);
  }
}

}  // namespace covey::net
