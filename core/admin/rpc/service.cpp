#include "core/admin/rpc/service.hpp"

#include <algorithm>
#include <tuple>
#include <utility>

#include "core/base/codec.hpp"
#include "core/base/overloaded.hpp"
#include "core/protocol/records.hpp"

namespace covey::admin {
namespace {

using protocol::AdminError;
using Reason = AdminError::Reason;

constexpr Milliseconds kSignOfLifeInterval{200};
constexpr std::chrono::minutes kSnapshotLimit{30};
// A backup that nobody reads would keep a purged snapshot on the disk.
constexpr std::chrono::minutes kStallLimit{1};
// No more of a backup is read while this much waits to be sent.
constexpr std::size_t kBacklogBytes = 512 * kKiB;
// An election can lose a change of members, which looks the same as a refusal.
constexpr int kTriesPerChange = 3;

Bytes framed(const protocol::AdminResponse& answer) {
  Bytes frame;
  Writer(frame).write_frame(answer);
  return frame;
}

Milliseconds patience_of(const protocol::AdminRequest& order) {
  return std::visit(
      [](const auto& one) {
        if constexpr (requires { one.timeout_ms; }) {
          return Milliseconds{one.timeout_ms};
        } else {
          return Milliseconds{};
        }
      },
      order);
}

std::string describe(const protocol::AdminRequest& order) {
  return std::visit(
      Overloaded{
          [](const protocol::AddMember& add) { return "add " + printable(add.line); },
          [](const protocol::RemoveMember& remove) {
            return text("remove server {}", raw(remove.id));
          },
          [](const protocol::TransferLeadership& move) {
            return text("let server {} lead", raw(move.to));
          },
          [](const protocol::RaiseFeatureLevel&) { return std::string{"raise the feature level"}; },
          [](const auto& /*backup*/) { return std::string{"send a backup"}; },
      },
      order);
}

}  // namespace

template <typename Step>
auto AdminService::if_still_running(const Operation& task, Step step) {
  return [this, connection = task.incoming.connection,
          step = std::move(step)](const auto&... results) {
    if (const auto found = operations_.find(connection); found != operations_.end()) {
      step(found->second, results...);
    }
  };
}

AdminService::AdminService(AsyncReplica& calls, tree::Policy policy,
                           std::function<protocol::ServerStatus()> status, Logger logger)
    : calls_(calls),
      replica_(calls.replica()),
      policy_(policy),
      status_(std::move(status)),
      logger_(std::move(logger)) {}

bool AdminService::collect(const server::Effects& effects) {
  arrived_.insert(arrived_.end(), effects.admin_requests.begin(), effects.admin_requests.end());
  if (arrived_.empty() && operations_.empty()) {
    return false;
  }
  for (const ConnectionId closed : effects.closed) {
    forget(closed);
    std::erase_if(arrived_, [closed](const auto& given) { return given.connection == closed; });
  }
  for (auto& [connection, task] : operations_) {
    send_backup_chunk(task);
  }
  return !arrived_.empty();
}

void AdminService::advance(Instant now) {
  now_ = now;
  for (server::IncomingAdminRequest& given : std::exchange(arrived_, {})) {
    begin(std::move(given));
  }
  for (auto next = operations_.begin(); next != operations_.end();) {
    Operation& task = (next++)->second;
    if (task.is_done && task.is_done()) {
      finish(task, protocol::Done{});
    } else if (now >= task.deadline) {
      finish(task, task.timeout_error);
    } else if (now >= task.next_heartbeat) {
      send_response(task, protocol::InProgress{});
    }
  }
}

void AdminService::begin(server::IncomingAdminRequest given) {
  const ConnectionId connection = given.connection;
  if (std::holds_alternative<protocol::GetStatus>(given.request)) {
    close(connection, status_());
    return;
  }
  logger_.info("Order from {}: {}.", given.caller, describe(given.request));
  const Instant deadline = now_ + patience_of(given.request);
  Operation& task = operations_[connection] = {
      .incoming = std::move(given),
      .deadline = deadline,
      .timeout_error = {Reason::unavailable,
                        "it has no leader. `covey status` shows who is missing"},
      .next_heartbeat = now_};
  calls_.sync(if_still_running(task, [this](Operation& synced) { execute(synced); }));
}

void AdminService::execute(Operation& task) {
  std::visit(Overloaded{
                 [&](const protocol::AddMember& add) {
                   change_members(
                       task, plan_reconfig(replica_.ensemble(), add, policy_, running_servers()));
                 },
                 [&](const protocol::RemoveMember& remove) {
                   change_members(task, plan_reconfig(replica_.ensemble(), remove, policy_));
                 },
                 [&](const protocol::RaiseFeatureLevel&) { raise_feature_level(task); },
                 [&](const protocol::TransferLeadership& move) { transfer_leadership(task, move); },
                 [&](const auto& /*backup*/) { begin_backup(task); },
             },
             protocol::AdminRequest{
                 task.incoming.request});  // A copy, because the task may end meanwhile.
}

void AdminService::begin_backup(Operation& task) {
  task.deadline = now_ + kSnapshotLimit;
  task.timeout_error = {Reason::unavailable, "its snapshot did not finish. Look at its disk"};
  calls_.open_backup(
      if_still_running(task, [this](Operation& ready, auto source, const std::string& problem) {
        if (!source) {
          finish(ready, AdminError{Reason::unavailable, problem});
          return;
        }
        ready.backup = std::move(source);
        ready.deadline = now_ + kStallLimit;
        ready.timeout_error = {Reason::unavailable, "the backup stood still for a minute"};
      }));
}

void AdminService::send_backup_chunk(Operation& task) {
  if (!task.backup || task.is_reading ||
      replica_.output(task.incoming.connection).size() >= kBacklogBytes) {
    return;
  }
  task.is_reading = true;
  const auto piece = std::make_shared<Bytes>();
  const auto send = [this, piece](Operation& reader, const std::string& problem) {
    reader.is_reading = false;
    reader.deadline = now_ + kStallLimit;
    if (!problem.empty()) {
      finish(reader, AdminError{Reason::unavailable, problem});
    } else if (piece->empty()) {
      finish(reader, protocol::Done{});
    } else {
      send_response(reader, protocol::BackupChunk{reader.backup->size(), std::move(*piece)});
    }
  };
  calls_.run_on_disk([source = task.backup, piece] { *piece = source->next(); },
                     if_still_running(task, send));
}

void AdminService::change_members(Operation& task, const ReconfigPlan& planned) {
  if (task.is_done && task.is_done()) {
    finish(task, protocol::Done{});
    return;
  }
  const protocol::Ensemble current = replica_.ensemble();
  if (const auto* declined = std::get_if<AdminError>(&planned)) {
    finish(task, *declined);
    return;
  }
  const auto& wanted = std::get<protocol::Ensemble>(planned);
  if (reconfig_list(wanted) == reconfig_list(current)) {
    finish(task, protocol::Done{});
    return;
  }
  if (++task.attempts > kTriesPerChange) {
    const std::size_t voters = wanted.voters().size();
    finish(task,
           AdminError{Reason::failed_precondition,
                      text("the leader refused. It needs reconfigEnabled=true, and {} of the {} "
                           "voters that there would be must be in sync with it. `covey status` "
                           "shows which to start first",
                           voters / 2 + 1, voters)});
    return;
  }
  task.is_done = [this, lines = reconfig_list(wanted)] {
    return reconfig_list(replica_.ensemble()) == lines;
  };
  task.timeout_error = {
      Reason::outcome_unknown,
      "no quorum confirmed the change in time. `covey members` shows if it was made"};
  // The version makes sure that the change is made to these members, and at most once.
  replica_.reconfigure({.members = reconfig_list(wanted), .version = current.version});
  calls_.sync(if_still_running(task, [this](Operation& synced) { execute(synced); }));
}

void AdminService::transfer_leadership(Operation& task, const protocol::TransferLeadership& order) {
  if (const auto declined = check_transfer(replica_.ensemble(), order)) {
    finish(task, *declined);
    return;
  }
  task.is_done = [this, heir = order.to] { return replica_.report().leader == heir; };
  task.timeout_error = {Reason::outcome_unknown,
                        text("server {} has not taken over. It must be running and in sync, which "
                             "`covey status` shows",
                             raw(order.to))};
  if (!task.is_done()) {
    replica_.transfer_leadership(order.to);
  }
}

void AdminService::raise_feature_level(Operation& task) {
  task.is_done = [this] { return replica_.report().feature_level == kNewestFeatureLevel; };
  if (task.is_done()) {
    return;
  }
  for (const server::PeerReport& peer : replica_.peers()) {
    if (peer.newest_feature_level < kNewestFeatureLevel) {
      finish(task,
             AdminError{Reason::failed_precondition,
                        text("server {} {}. Every member must be running this release",
                             raw(peer.id), peer.connected ? "runs an older release" : "is down")});
      return;
    }
  }
  task.timeout_error = {
      Reason::outcome_unknown,
      "no quorum confirmed the level in time. `covey features` shows if it was raised"};
  if (++task.attempts <= kTriesPerChange) {
    replica_.raise_feature_level();
    calls_.sync(if_still_running(task, [this](Operation& synced) { execute(synced); }));
  }
}

std::vector<ServerId> AdminService::running_servers() const {
  std::vector<ServerId> ids{status_().id};
  for (const server::PeerReport& peer : replica_.peers()) {
    if (peer.connected) {
      ids.push_back(peer.id);
    }
  }
  return ids;
}

void AdminService::send_response(Operation& task, const protocol::AdminResponse& answer) {
  replica_.send_partial_response(task.incoming.connection, framed(answer));
  task.next_heartbeat = now_ + kSignOfLifeInterval;
}

void AdminService::finish(Operation& task, const protocol::AdminResponse& answer) {
  if (const auto* declined = std::get_if<AdminError>(&answer)) {
    logger_.warning("Did not {}: {}.", describe(task.incoming.request), declined->message);
  }
  close(task.incoming.connection, answer);
  forget(task.incoming.connection);
}

void AdminService::forget(ConnectionId connection) {
  if (auto found = operations_.extract(connection); found && found.mapped().backup) {
    // Closing a file that has been purged can take as long as any other disk work.
    calls_.run_on_disk([source = std::move(found.mapped().backup)] {}, [](const std::string&) {});
  }
}

void AdminService::close(ConnectionId connection, const protocol::AdminResponse& answer) {
  std::ignore =
      replica_.send_final_response(connection, framed(answer));  // A turn is under way already.
}

}  // namespace covey::admin
