#include "core/runtime/resolver.hpp"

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
#include "core/runtime/posix.hpp"

namespace covey::runtime {
namespace {

namespace asio = boost::asio;
using Clock = std::chrono::steady_clock;

// A healthy name server answers within this, so a name that has moved is followed at once.
constexpr std::chrono::milliseconds kWaitForFreshAnswer{100};

struct Finding {
  Addresses addresses;
  std::string trouble;
  bool is_definite = false;  // The name has these addresses, or has none.
};

std::string failure(const std::string& cause) {
  return "the DNS look-up of its name failed: " + lower_case(cause);
}

Finding ask_the_system(const std::string& host) {
  const addrinfo hints{.ai_socktype = SOCK_STREAM};
  addrinfo* first = nullptr;
  if (const int error = getaddrinfo(host.c_str(), nullptr, &hints, &first); error != 0) {
    return {.trouble = failure(error == EAI_SYSTEM ? last_error() : gai_strerror(error)),
            .is_definite = error == EAI_NONAME || error == EAI_NODATA};
  }
  const std::unique_ptr<addrinfo, void (*)(addrinfo*)> owner(first, freeaddrinfo);
  Finding finding{.is_definite = true};
  for (const addrinfo* entry = first; entry != nullptr; entry = entry->ai_next) {
    asio::ip::tcp::endpoint endpoint;
    if (entry->ai_addrlen <= endpoint.capacity()) {
      std::memcpy(endpoint.data(), entry->ai_addr, entry->ai_addrlen);
      finding.addresses.push_back(endpoint.address());
    }
  }
  return finding;
}

std::optional<Addresses> as_address(const std::string& host) {
  boost::system::error_code is_name;
  const auto address = asio::ip::make_address(host, is_name);
  return is_name ? std::nullopt : std::optional(Addresses{address});
}

}  // namespace

struct Resolver::Name {
  asio::steady_timer patience;
  Addresses last_good;
  std::shared_future<Finding> lookup;  // Valid until the loop has heard of its end.
  Clock::time_point began;
  std::vector<Callback> callbacks;
};

// How a look-up's thread reaches the resolver, which may be gone by then.
struct Resolver::Mailbox : std::enable_shared_from_this<Mailbox> {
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

Resolver::Resolver(asio::io_context& io) : io_(io), mailbox_(std::make_shared<Mailbox>()) {
  mailbox_->resolver = this;
}

Resolver::~Resolver() {
  const std::scoped_lock lock(mailbox_->mutex);
  mailbox_->resolver = nullptr;
}

void Resolver::resolve(const std::string& host, Callback callback) {
  if (const auto address = as_address(host)) {
    asio::post(io_, [callback = std::move(callback), only = Answer{*address}] { callback(only); });
    return;
  }
  Name& name = look_up(host);
  name.callbacks.push_back(std::move(callback));
  if (!name.last_good.empty()) {
    name.patience.expires_at(name.began + kWaitForFreshAnswer);
    name.patience.async_wait([&name](boost::system::error_code cancelled) {
      if (!cancelled && !name.last_good.empty()) {
        answer(name, kUnanswered);
      }
    });
  }
}

std::optional<Addresses> Resolver::resolve_within(const std::string& host,
                                                  std::chrono::seconds patience) {
  if (auto address = as_address(host)) {
    return address;
  }
  const Name& name = look_up(host);
  if (name.lookup.wait_until(name.began + patience) != std::future_status::ready) {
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
  const auto promise = std::make_shared<std::promise<Finding>>();
  name->lookup = promise->get_future().share();
  name->began = Clock::now();
  try {
    const SignalsBlocked inherited_by_the_thread;
    std::thread([promise, host, mailbox = mailbox_] {
      promise->set_value(ask_the_system(host));
      mailbox->report(host);
    }).detach();
  } catch (const std::system_error& no_thread) {
    promise->set_value({.trouble = failure(no_thread.code().message())});
    mailbox_->report(host);
  }
  return *name;
}

void Resolver::finish(const std::string& host) {
  Name& name = *names_.at(host);
  const Finding finding = std::exchange(name.lookup, {}).get();
  if (finding.is_definite) {
    name.last_good = finding.addresses;
  }
  name.patience.cancel();
  answer(name, finding.trouble);
}

void Resolver::answer(Name& name, std::string trouble) {
  const Answer news{name.last_good, std::move(trouble)};
  for (const Callback& callback : std::exchange(name.callbacks, {})) {
    callback(news);
  }
}

}  // namespace covey::runtime
