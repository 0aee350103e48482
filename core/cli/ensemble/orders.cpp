#include "core/cli/ensemble/orders.hpp"

#include <unistd.h>

#include <algorithm>
#include <limits>
#include <utility>
#include <vector>

#include "core/cli/ensemble/link.hpp"
#include "core/cli/kit/exit.hpp"
#include "core/cli/kit/output.hpp"
#include "core/client/sasl.hpp"
#include "core/runtime/owner_socket.hpp"
#include "core/runtime/system.hpp"
#include "core/wire/codec.hpp"

namespace covey::cli {
namespace {

using Reason = wire::Declined::Reason;

// A server that takes longer to give its status is tried only after the others.
constexpr Milliseconds kFirstLook{1000};

constexpr std::string_view kRightsAdvice =
    "Run this on a server's own host, as that server's user or as root, with its own client port "
    "in --servers. Or log in as a super user, with --digest-file, --sasl-file or a certificate.";

Exit exit_of(Reason reason) {
  switch (reason) {
    case Reason::denied: return Exit::denied;
    case Reason::no_such_member: return Exit::not_found;
    case Reason::unwise: return Exit::conflict;
    case Reason::unavailable: return Exit::unavailable;
    case Reason::outcome_unknown: return Exit::outcome_unknown;
    default: return Exit::failed;
  }
}

template <typename Wanted>
Wanted expect(wire::Answer answer) {
  if (const auto* declined = std::get_if<wire::Declined>(&answer)) {
    throw Failure(exit_of(declined->reason), one_line(declined->message));
  }
  if (!std::holds_alternative<Wanted>(answer)) {
    throw LinkError("it answered another question");
  }
  return std::get<Wanted>(std::move(answer));
}

wire::ServerStatus status_over(Link& link) {
  link.send(wire::AskStatus{});
  return expect<wire::ServerStatus>(link.receive());
}

// Anyone can repeat a server's status, and so name its socket. It stands for the address that the
// user gave only if that is on this machine, and the socket's own server has that port.
std::optional<Link> link_as_owner(const Route& route, const Sighting& seen) {
  const wire::ServerStatus& claimed = seen.status.value();
  if (!seen.is_local || claimed.owner_socket.empty() ||
      !runtime::commands(geteuid(), claimed.owner)) {
    return std::nullopt;
  }
  const auto open = [&] {
    return Link(claimed.owner_socket, claimed.owner, route.options.call_timeout);
  };
  try {
    Link first = open();
    const wire::ServerStatus own = status_over(first);
    const std::uint16_t port = route.tls ? own.secure_client_port : own.client_port;
    if (own.id != claimed.id || own.owner_socket != claimed.owner_socket ||
        port != seen.address.port) {
      return std::nullopt;
    }
    return open();
  } catch (const LinkError&) {
    return std::nullopt;  // A forwarded port looks local, and has no socket here.
  }
}

void log_in(Link& link, const client::Credential& credential) {
  const auto exchange = [&](BytesView token) {
    link.send(wire::Login{credential.scheme, Bytes{token}});
    return expect<wire::LoginReply>(link.receive()).token;
  };
  if (credential.scheme != client::kSaslScheme) {
    exchange(credential.secret);
    return;
  }
  client::SaslLogin login(credential.secret);
  for (std::optional call = client::SaslLogin::first_call(); call;) {
    const Bytes reply = exchange(wire::decode<BytesView>(call->body).value());
    call.reset();
    insist(login.take(reply, runtime::random_bits, call));
  }
}

Link link_with_rights(const Route& route, const Sighting& seen) {
  if (auto link = link_as_owner(route, seen)) {
    return *std::move(link);
  }
  Link link(seen.address, route.tls.get(), route.options.call_timeout);
  for (const client::Credential& credential : route.options.credentials) {
    log_in(link, credential);
  }
  return link;
}

void attempt(const Route& route, const Sighting& seen, const Errand& errand) {
  if (!seen.status) {
    throw Failure(Exit::unavailable, seen.problem);
  }
  bool was_given = false;
  try {
    Link link = link_with_rights(route, seen);
    errand.on_attempt();
    link.send(errand.order);
    was_given = true;
    for (;;) {
      wire::Answer answer = link.receive();
      if (const auto* piece = std::get_if<wire::BackupPiece>(&answer)) {
        errand.on_piece(*piece);
      } else if (!std::holds_alternative<wire::Working>(answer)) {
        expect<wire::Done>(std::move(answer));
        return;
      }
    }
  } catch (const LinkError& error) {
    if (was_given && !errand.may_repeat) {
      throw Failure(Exit::outcome_unknown,
                    text("{}. `covey status` shows whether it was done", error.what()));
    }
    throw Failure(Exit::unavailable, error.what());
  }
}

bool has_leader(const Sighting& seen) {
  return seen.status && seen.status->leader != kNoServer;
}

}  // namespace

Sighting ask_status(const Route& route, const client::Address& address, Milliseconds patience) {
  try {
    Link link(address, route.tls.get(), patience);
    const bool is_local = link.is_local();
    return {.address = address, .status = status_over(link), .is_local = is_local};
  } catch (const std::runtime_error& error) {
    return {.address = address, .problem = error.what()};
  }
}

void run_errand(const Route& route, const Errand& errand) {
  std::string reasons;
  std::vector<Exit> exits;
  const auto succeeds = [&](const Sighting& seen) {
    try {
      attempt(route, seen, errand);
      return true;
    } catch (const Failure& failure) {
      if (failure.status() != Exit::unavailable && failure.status() != Exit::denied) {
        throw;
      }
      reasons += text("\n  {}: {}", to_string(seen.address), failure.what());
      exits.push_back(failure.status());
      return false;
    }
  };

  const Milliseconds patience = route.options.call_timeout;
  std::vector<client::Address> doubtful;
  for (const client::Address& address : route.options.servers) {
    const Sighting seen = ask_status(route, address, std::min(patience, kFirstLook));
    if (!has_leader(seen)) {
      doubtful.push_back(address);
    } else if (succeeds(seen)) {
      return;
    }
  }
  for (const client::Address& address : doubtful) {
    if (succeeds(ask_status(route, address, patience))) {
      return;
    }
  }
  if (std::ranges::count(exits, Exit::denied) > 0) {
    throw Failure(Exit::denied, text("no server would do it:{}\n{}", reasons, kRightsAdvice));
  }
  throw Failure(Exit::unavailable, "no server could do it:" + reasons);
}

std::uint32_t patience_ms(const Route& route) {
  return static_cast<std::uint32_t>(std::min<std::int64_t>(
      route.options.call_timeout.count(), std::numeric_limits<std::uint32_t>::max()));
}

}  // namespace covey::cli
