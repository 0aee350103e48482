#include "core/net/resolver.hpp"

#include <netdb.h>

#include <boost/asio/ip/tcp.hpp>
#include <boost/asio/post.hpp>
#include <boost/asio/steady_timer.hpp>
#include <cstring>
#include <future>
#include <mutex>
#include <system_error>
#include <thread>
#include <utility>

#include "core/base/parse.hpp"
#include "core/os/descriptor.hpp"
#include "core/os/signals.hpp"

namespace covey::net {
namespace {

namespace asio = boost::asio;
using Clock = std::chrono::steady_clock;

// A healthy name server answers within this, so a name that has moved is followed at once.
constexpr std::chrono::milliseconds kWaitForFreshAnswer{100};

struct Lookup {
  Addresses addresses;
  std::string problem;
  bool is_definite = false;  // The name has these addresses, or has none.
};

std::string failure(const std::string& cause) {
  return "the DNS look-up of its name failed: " + lower_case(cause);
}

Lookup query_system_resolver(const std::string& host) {
  const addrinfo hints{.ai_socktype = SOCK_STREAM};
  addrinfo* first = nullptr;
  if (const int error = getaddrinfo(host.c_str(), nullptr, &hints, &first); error != 0) {
    return {.problem = failure(error == EAI_SYSTEM ? os::last_error() : gai_strerror(error)),
            .is_definite = error == EAI_NONAME || error == EAI_NODATA};
  }
  const std::unique_ptr<addrinfo, void (*)(addrinfo*)> owner(first, freeaddrinfo);
  Lookup result{.is_definite = true};
  for (const addrinfo* entry = first; entry != nullptr; entry = entry->ai_next) {
    asio::ip::tcp::endpoint endpoint;
    if (entry->ai_addrlen <= endpoint.capacity()) {
      std::memcpy(endpoint.data(), entry->ai_addr, entry->ai_addrlen);
      result.addresses.push_back(endpoint.address());
    }
  }
  return result;
}

std::optional<Addresses> as_address(const std::string& host) {
  boost::system::error_code is_name;
  const auto address = asio::ip::make_address(host, is_name);
  return is_name ? std::nullopt : std::optional(Addresses{address});
}

}  // namespace

struct Resolver::Name {
  asio::steady_timer fallback_timer;
  Addresses last_good;
  std::shared_future<Lookup> lookup;  // Valid until the loop has heard of its end.
  Clock::time_point began;
  std::vector<Callback> callbacks;
};

// How a look-up's thread reaches the resolver, which may be gone by then.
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
  if (const auto address = as_address(host)) {
    asio::post(io_, [callback = std::move(callback), only = Answer{*address}] { callback(only); });
    return;
  }
  Name& name = look_up(host);
  name.callbacks.push_back(std::move(callback));
  if (!name.last_good.empty()) {
    name.fallback_timer.expires_at(name.began + kWaitForFreshAnswer);
    name.fallback_timer.async_wait([&name](boost::system::error_code cancelled) {
      if (!cancelled && !name.last_good.empty()) {
        answer(name, kUnanswered);
      }
    });
  }
}

std::optional<Addresses> Resolver::resolve_within(const std::string& host,
                                                  std::chrono::seconds timeout) {
  if (auto address = as_address(host)) {
    return address;
  }
  const Name& name = look_up(host);
  if (name.lookup.wait_until(name.began + timeout) != std::future_status::ready) {
    return std::nullopt;
  }
  return name.lookup.get().addresses;
}

Resolver::Name& Resolver::look_up(const std::string& host) {
  auto& name = names_[host];
  if (!name) {
    name = std::make_unique<Name>(Name{asio::steady_timer(io_)});
  }
  if (name->lookup.valid()) {
    return *name;
  }
  const auto promise = std::make_shared<std::promise<Lookup>>();
  name->lookup = promise->get_future().share();
  name->began = Clock::now();
  try {
    const os::SignalsBlocked inherited_by_the_thread;
    std::thread([promise, host, notifier = notifier_] {
      promise->set_value(query_system_resolver(host));
      notifier->report(host);
    }).detach();
  } catch (const std::system_error& no_thread) {
    promise->set_value({.problem = failure(no_thread.code().message())});
    notifier_->report(host);
  }
  return *name;
}

void Resolver::finish(const std::string& host) {
  Name& name = *names_.at(host);
  const Lookup result = std::exchange(name.lookup, {}).get();
  if (result.is_definite) {
    name.last_good = result.addresses;
  }
  name.fallback_timer.cancel();
  answer(name, result.problem);
}

void Resolver::answer(Name& name, std::string problem) {
  const Answer news{name.last_good, std::move(problem)};
  for (const Callback& callback : std::exchange(name.callbacks, {})) {
    callback(news);
  }
}

}  // namespace covey::net
