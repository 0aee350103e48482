#include "core/admin/order_desk.hpp"

#include <algorithm>
#include <tuple>
#include <utility>

#include "core/base/overloaded.hpp"
#include "core/wire/codec.hpp"
#include "core/wire/records.hpp"

namespace covey::admin {
namespace {

using wire::Declined;
using Reason = Declined::Reason;

constexpr Milliseconds kSignOfLifeInterval{200};
constexpr std::chrono::minutes kSnapshotLimit{30};
// A backup that nobody reads would keep a purged snapshot on the disk.
constexpr std::chrono::minutes kStallLimit{1};
// No more of a backup is read while this much waits to be sent.
constexpr std::size_t kBacklogBytes = 512 * kKiB;
// An election can lose a change of members, which looks the same as a refusal.
constexpr int kTriesPerChange = 3;

Bytes framed(const wire::Answer& answer) {
  Bytes frame;
  wire::Writer(frame).write_frame(answer);
  return frame;
}

Milliseconds patience_of(const wire::Order& order) {
  return std::visit(
      [](const auto& one) {
        if constexpr (requires { one.patience_ms; }) {
          return Milliseconds{one.patience_ms};
        } else {
          return Milliseconds{};
        }
      },
      order);
}

std::string describe(const wire::Order& order) {
  return std::visit(
      Overloaded{
          [](const wire::AddMember& add) { return "add " + printable(add.line); },
          [](const wire::RemoveMember& remove) { return text("remove server {}", raw(remove.id)); },
          [](const wire::MoveLeadership& move) { return text("let server {} lead", raw(move.to)); },
          [](const wire::RaiseFeatureLevel&) { return std::string{"raise the feature level"}; },
          [](const auto& /*backup*/) { return std::string{"send a backup"}; },
      },
      order);
}

}  // namespace

template <typename Step>
auto OrderDesk::if_alive(const Task& task, Step step) {
  return
      [this, connection = task.given.connection, step = std::move(step)](const auto&... results) {
        if (const auto found = tasks_.find(connection); found != tasks_.end()) {
          step(found->second, results...);
        }
      };
}

OrderDesk::OrderDesk(ReplicaCalls& calls, tree::Policy policy,
                     std::function<wire::ServerStatus()> status, Logger logger)
    : calls_(calls),
      replica_(calls.replica()),
      policy_(policy),
      status_(std::move(status)),
      logger_(std::move(logger)) {}

bool OrderDesk::collect(const server::Effects& effects) {
  arrived_.insert(arrived_.end(), effects.orders.begin(), effects.orders.end());
  if (arrived_.empty() && tasks_.empty()) {
    return false;
  }
  for (const ConnectionId closed : effects.closed) {
    forget(closed);
    std::erase_if(arrived_, [closed](const auto& given) { return given.connection == closed; });
  }
  for (auto& [connection, task] : tasks_) {
    send_more(task);
  }
  return !arrived_.empty();
}

void OrderDesk::advance(Instant now) {
  now_ = now;
  for (server::OperatorOrder& given : std::exchange(arrived_, {})) {
    begin(std::move(given));
  }
  for (auto next = tasks_.begin(); next != tasks_.end();) {
    Task& task = (next++)->second;
    if (task.is_done && task.is_done()) {
      finish(task, wire::Done{});
    } else if (now >= task.deadline) {
      finish(task, task.if_late);
    } else if (now >= task.next_sign_of_life) {
      tell(task, wire::Working{});
    }
  }
}

void OrderDesk::begin(server::OperatorOrder given) {
  const ConnectionId connection = given.connection;
  if (std::holds_alternative<wire::AskStatus>(given.order)) {
    close(connection, status_());
    return;
  }
  logger_.info("Order from {}: {}.", given.caller, describe(given.order));
  const Instant deadline = now_ + patience_of(given.order);
  Task& task = tasks_[connection] = {
      .given = std::move(given),
      .deadline = deadline,
      .if_late = {Reason::unavailable, "it has no leader. `covey status` shows who is missing"},
      .next_sign_of_life = now_};
  calls_.sync(if_alive(task, [this](Task& synced) { carry_out(synced); }));
}

void OrderDesk::carry_out(Task& task) {
  std::visit(Overloaded{
                 [&](const wire::AddMember& add) {
                   change_members(task, plan(replica_.ensemble(), add, policy_, running()));
                 },
                 [&](const wire::RemoveMember& remove) {
                   change_members(task, plan(replica_.ensemble(), remove, policy_));
                 },
                 [&](const wire::RaiseFeatureLevel&) { raise_feature_level(task); },
                 [&](const wire::MoveLeadership& move) { move_leadership(task, move); },
                 [&](const auto& /*backup*/) { begin_backup(task); },
             },
             wire::Order{task.given.order});  // A copy, because the task may end meanwhile.
}

void OrderDesk::begin_backup(Task& task) {
  task.deadline = now_ + kSnapshotLimit;
  task.if_late = {Reason::unavailable, "its snapshot did not finish. Look at its disk"};
  calls_.open_backup(if_alive(task, [this](Task& ready, auto source, const std::string& problem) {
    if (!source) {
      finish(ready, Declined{Reason::unavailable, problem});
      return;
    }
    ready.source = std::move(source);
    ready.deadline = now_ + kStallLimit;
    ready.if_late = {Reason::unavailable, "the backup stood still for a minute"};
  }));
}

void OrderDesk::send_more(Task& task) {
  if (!task.source || task.is_reading ||
      replica_.output(task.given.connection).size() >= kBacklogBytes) {
    return;
  }
  task.is_reading = true;
  const auto piece = std::make_shared<Bytes>();
  const auto send = [this, piece](Task& reader, const std::string& problem) {
    reader.is_reading = false;
    reader.deadline = now_ + kStallLimit;
    if (!problem.empty()) {
      finish(reader, Declined{Reason::unavailable, problem});
    } else if (piece->empty()) {
      finish(reader, wire::Done{});
    } else {
      tell(reader, wire::BackupPiece{reader.source->size(), std::move(*piece)});
    }
  };
  calls_.on_disk([source = task.source, piece] { *piece = source->next(); }, if_alive(task, send));
}

void OrderDesk::change_members(Task& task, const Plan& planned) {
  if (task.is_done && task.is_done()) {
    finish(task, wire::Done{});
    return;
  }
  const wire::Ensemble current = replica_.ensemble();
  if (const auto* declined = std::get_if<Declined>(&planned)) {
    finish(task, *declined);
    return;
  }
  const auto& wanted = std::get<wire::Ensemble>(planned);
  if (reconfig_list(wanted) == reconfig_list(current)) {
    finish(task, wire::Done{});
    return;
  }
  if (++task.tries > kTriesPerChange) {
    const std::size_t voters = wanted.voters().size();
    finish(task,
           Declined{Reason::unwise,
                    text("the leader refused. It needs reconfigEnabled=true, and {} of the {} "
                         "voters that there would be must be in sync with it. `covey status` "
                         "shows which to start first",
                         voters / 2 + 1, voters)});
    return;
  }
  task.is_done = [this, lines = reconfig_list(wanted)] {
    return reconfig_list(replica_.ensemble()) == lines;
  };
  task.if_late = {Reason::outcome_unknown,
                  "no quorum confirmed the change in time. `covey members` shows if it was made"};
  // The version makes sure that the change is made to these members, and at most once.
  replica_.reconfigure({.members = reconfig_list(wanted), .version = current.version});
  calls_.sync(if_alive(task, [this](Task& synced) { carry_out(synced); }));
}

void OrderDesk::move_leadership(Task& task, const wire::MoveLeadership& order) {
  if (const auto declined = objection(replica_.ensemble(), order)) {
    finish(task, *declined);
    return;
  }
  task.is_done = [this, heir = order.to] { return replica_.report().leader == heir; };
  task.if_late = {Reason::outcome_unknown,
                  text("server {} has not taken over. It must be running and in sync, which "
                       "`covey status` shows",
                       raw(order.to))};
  if (!task.is_done()) {
    replica_.hand_over(order.to);
  }
}

void OrderDesk::raise_feature_level(Task& task) {
  task.is_done = [this] { return replica_.report().feature_level == kNewestFeatureLevel; };
  if (task.is_done()) {
    return;
  }
  for (const server::PeerReport& peer : replica_.peers()) {
    if (peer.newest_feature_level < kNewestFeatureLevel) {
      finish(task, Declined{Reason::unwise,
                            text("server {} {}. Every member must be running this release",
                                 raw(peer.id), peer.linked ? "runs an older release" : "is down")});
      return;
    }
  }
  task.if_late = {Reason::outcome_unknown,
                  "no quorum confirmed the level in time. `covey features` shows if it was raised"};
  if (++task.tries <= kTriesPerChange) {
    replica_.raise_feature_level();
    calls_.sync(if_alive(task, [this](Task& synced) { carry_out(synced); }));
  }
}

std::vector<ServerId> OrderDesk::running() const {
  std::vector<ServerId> ids{status_().id};
  for (const server::PeerReport& peer : replica_.peers()) {
    if (peer.linked) {
      ids.push_back(peer.id);
    }
  }
  return ids;
}

void OrderDesk::tell(Task& task, const wire::Answer& answer) {
  replica_.tell(task.given.connection, framed(answer));
  task.next_sign_of_life = now_ + kSignOfLifeInterval;
}

void OrderDesk::finish(Task& task, const wire::Answer& answer) {
  if (const auto* declined = std::get_if<Declined>(&answer)) {
    logger_.warning("Did not {}: {}.", describe(task.given.order), declined->message);
  }
  close(task.given.connection, answer);
  forget(task.given.connection);
}

void OrderDesk::forget(ConnectionId connection) {
  if (auto found = tasks_.extract(connection); found && found.mapped().source) {
    // Closing a file that has been purged can take as long as any other disk work.
    calls_.on_disk([source = std::move(found.mapped().source)] {}, [](const std::string&) {});
  }
}

void OrderDesk::close(ConnectionId connection, const wire::Answer& answer) {
  std::ignore = replica_.answer(connection, framed(answer));  // A turn is under way already.
}

}  // namespace covey::admin
