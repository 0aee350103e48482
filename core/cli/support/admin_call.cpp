#include "core/cli/support/admin_call.hpp"

#include <algorithm>
#include <limits>
#include <utility>
#include <vector>

#include "core/base/codec.hpp"
#include "core/cli/support/admin_connection.hpp"
#include "core/cli/support/exit.hpp"
#include "core/cli/support/output.hpp"
#include "core/client/sasl.hpp"
#include "core/os/socket.hpp"
#include "core/os/system.hpp"

namespace covey::cli {
namespace {

using Reason = protocol::AdminError::Reason;

// A server that takes longer to give its status is tried only after the others.
constexpr Milliseconds kFirstLook{1000};

constexpr std::string_view kRightsAdvice =
    "Run this on a server's own host, as that server's user or as root, with its own client port "
    "in --servers. Or log in as a super user, with --digest-file, --sasl-file or a certificate.";

ExitCode exit_of(Reason reason) {
  switch (reason) {
    case Reason::permission_denied: return ExitCode::denied;
    case Reason::no_such_member: return ExitCode::not_found;
    case Reason::failed_precondition: return ExitCode::conflict;
    case Reason::unavailable: return ExitCode::unavailable;
    case Reason::outcome_unknown: return ExitCode::outcome_unknown;
    default: return ExitCode::failed;
  }
}

template <typename Wanted>
Wanted expect(protocol::AdminResponse answer) {
  if (const auto* declined = std::get_if<protocol::AdminError>(&answer)) {
    throw Failure(exit_of(declined->reason), one_line(declined->message));
  }
  if (!std::holds_alternative<Wanted>(answer)) {
    throw ConnectionError("it answered another question");
  }
  return std::get<Wanted>(std::move(answer));
}

protocol::ServerStatus status_over(AdminConnection& link) {
  link.send(protocol::GetStatus{});
  return expect<protocol::ServerStatus>(link.receive());
}

// Anyone can repeat a server's status, and so name its socket. It stands for the address that the
// user gave only if that is on this machine, and the socket's own server has that port.
std::optional<AdminConnection> link_as_owner(const ConnectOptions& route, const ProbeResult& seen) {
  const protocol::ServerStatus& claimed = seen.status.value();
  if (!seen.is_local || claimed.local_socket.empty() ||
      !os::is_owner_or_root(os::user_id(), claimed.uid)) {
    return std::nullopt;
  }
  const auto open = [&] {
    return AdminConnection(claimed.local_socket, claimed.uid, route.options.call_timeout);
  };
  try {
    AdminConnection first = open();
    const protocol::ServerStatus own = status_over(first);
    const std::uint16_t port = route.tls ? own.secure_client_port : own.client_port;
    if (own.id != claimed.id || own.local_socket != claimed.local_socket ||
        port != seen.address.port) {
      return std::nullopt;
    }
    return open();
  } catch (const ConnectionError&) {
    return std::nullopt;  // A forwarded port looks local, and has no socket here.
  }
}

void log_in(AdminConnection& link, const client::Credential& credential) {
  const auto exchange = [&](BytesView token) {
    link.send(protocol::Login{credential.scheme, Bytes{token}});
    return expect<protocol::LoginReply>(link.receive()).token;
  };
  if (credential.scheme != client::kSaslScheme) {
    exchange(credential.secret);
    return;
  }
  client::SaslLogin login(credential.secret);
  for (std::optional call = client::SaslLogin::first_call(); call;) {
    const Bytes reply = exchange(decode<BytesView>(call->body).value());
    call.reset();
    throw_if_failed(login.take(reply, os::random_bits, call));
  }
}

AdminConnection link_with_rights(const ConnectOptions& route, const ProbeResult& seen) {
  if (auto link = link_as_owner(route, seen)) {
    return *std::move(link);
  }
  AdminConnection link(seen.address, route.tls.get(), route.options.call_timeout);
  for (const client::Credential& credential : route.options.credentials) {
    log_in(link, credential);
  }
  return link;
}

void attempt(const ConnectOptions& route, const ProbeResult& seen, const AdminCall& errand) {
  if (!seen.status) {
    throw Failure(ExitCode::unavailable, seen.problem);
  }
  bool was_given = false;
  try {
    AdminConnection link = link_with_rights(route, seen);
    errand.on_attempt();
    link.send(errand.request);
    was_given = true;
    for (;;) {
      protocol::AdminResponse answer = link.receive();
      if (const auto* piece = std::get_if<protocol::BackupChunk>(&answer)) {
        errand.on_piece(*piece);
      } else if (!std::holds_alternative<protocol::InProgress>(answer)) {
        expect<protocol::Done>(std::move(answer));
        return;
      }
    }
  } catch (const ConnectionError& error) {
    if (was_given && !errand.is_idempotent) {
      throw Failure(ExitCode::outcome_unknown,
                    text("{}. `covey status` shows whether it was done", error.what()));
    }
    throw Failure(ExitCode::unavailable, error.what());
  }
}

bool has_leader(const ProbeResult& seen) {
  return seen.status && seen.status->leader != kNoServer;
}

}  // namespace

ProbeResult probe(const ConnectOptions& route, const Endpoint& address, Milliseconds timeout) {
  try {
    AdminConnection link(address, route.tls.get(), timeout);
    const bool is_local = link.is_local();
    return {.address = address, .status = status_over(link), .is_local = is_local};
  } catch (const std::runtime_error& error) {
    return {.address = address, .problem = error.what()};
  }
}

void run_admin_call(const ConnectOptions& route, const AdminCall& errand) {
  std::string reasons;
  std::vector<ExitCode> exits;
  const auto succeeds = [&](const ProbeResult& seen) {
    try {
      attempt(route, seen, errand);
      return true;
    } catch (const Failure& failure) {
      if (failure.status() != ExitCode::unavailable && failure.status() != ExitCode::denied) {
        throw;
      }
      reasons += text("\n  {}: {}", to_string(seen.address), failure.what());
      exits.push_back(failure.status());
      return false;
    }
  };

  const Milliseconds timeout = route.options.call_timeout;
  std::vector<Endpoint> doubtful;
  for (const Endpoint& address : route.options.servers) {
    const ProbeResult seen = probe(route, address, std::min(timeout, kFirstLook));
    if (!has_leader(seen)) {
      doubtful.push_back(address);
    } else if (succeeds(seen)) {
      return;
    }
  }
  for (const Endpoint& address : doubtful) {
    if (succeeds(probe(route, address, timeout))) {
      return;
    }
  }
  if (std::ranges::count(exits, ExitCode::denied) > 0) {
    throw Failure(ExitCode::denied, text("no server would do it:{}\n{}", reasons, kRightsAdvice));
  }
  throw Failure(ExitCode::unavailable, "no server could do it:" + reasons);
}

std::uint32_t timeout_ms(const ConnectOptions& route) {
  return static_cast<std::uint32_t>(std::min<std::int64_t>(
      route.options.call_timeout.count(), std::numeric_limits<std::uint32_t>::max()));
}

}  // namespace covey::cli
