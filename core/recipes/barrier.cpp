// The double barrier.

#include <algorithm>
#include <array>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "core/base/text.hpp"
#include "core/recipes/claim.hpp"
#include "core/recipes/job.hpp"

namespace covey::recipes {
namespace {

constexpr std::string_view kReady = "ready";
constexpr Milliseconds kWithdrawalPoll{10};

// The double barrier of Curator and kazoo. Each member has a node, and the node `ready` is created
// once there are enough members. A round consists of the members whose nodes are older than
// `ready`. Later members wait for the next round, so a path can be used in a loop, and a `ready`
// that crashed members left behind lets nobody through.
class Barrier final : public Job {
 public:
  Barrier(Jobs& jobs, std::string_view path, std::int32_t parties);

  [[nodiscard]] bool can_leave() const { return round_ != Zxid{} && !leaving_ && !stopped(); }
  void leave(StartOptions start);

 private:
  Task<> run() override;
  void on_event(const client::WatchEvent& event) override;

  Task<> await_withdrawals();
  Task<> enter();
  Task<> create_ready(const std::vector<std::string>& names);
  Task<> await_round_end(Zxid round);
  // Returns the remaining members of the round, or nothing if they could not be read.
  Task<std::optional<std::vector<std::string>>> members_of(Zxid round);
  Task<> remove_ready(Zxid round);

  std::size_t parties_;
  std::string ready_path_;
  Claim claim_;
  Zxid round_{};  // The czxid of `ready`, once this member has entered.
  bool saw_ready_created_ = false;
  bool leaving_ = false;
};

Barrier::Barrier(Jobs& jobs, std::string_view path, std::int32_t parties)
    : Job(jobs, "barrier", path),
      parties_(static_cast<std::size_t>(parties)),
      ready_path_(join(path, kReady)),
      claim_(*this, std::string(path), Role::barrier_member, {}) {}

void Barrier::leave(StartOptions start) {
  leaving_ = true;
  set_waiting_caller(std::move(start));
  wake();
}

Task<> Barrier::run() {
  co_await await_withdrawals();
  co_await enter();
  if (stopped()) {
    co_await claim_.withdraw();
    co_return;
  }
  succeed();

  while (!leaving_ && !stopped()) {
    co_await await_change();
  }
  co_await claim_.withdraw();
  co_await await_round_end(round_);
  if (!stopped()) {
    succeed();
  }
}

void Barrier::on_event(const client::WatchEvent& event) {
  if (event.path == ready_path_ && event.type == client::EventType::created) {
    saw_ready_created_ = true;
  } else if (event.path == ready_path_ && event.type == client::EventType::read_again) {
    submit_and_watch(op::Exists{ready_path_}, claim_.session());  // That event has ended the watch.
  }
}

// Waits until this client's stopped attempts have deleted their nodes. Otherwise a process that
// times out and tries again could be counted twice.
Task<> Barrier::await_withdrawals() {
  const auto is_withdrawing = [](const Barrier& other) { return other.stopped(); };
  while (!stopped() && jobs().has_any<Barrier>(path(), is_withdrawing)) {
    wake_after(kWithdrawalPoll);
    co_await await_change();
    co_await await_connection();
  }
}

Task<> Barrier::enter() {
  Zxid own_czxid{};
  while (!stopped()) {
    Reply members = co_await claim_.list();
    if (stopped()) {
      break;
    }
    if (std::exchange(own_czxid, claim_.czxid()) != claim_.czxid()) {
      saw_ready_created_ = false;  // Any such event came before this node was created.
    }
    // kazoo deletes `ready` as soon as its first member leaves, so the event may be the only
    // evidence.
    const bool was_opened = saw_ready_created_;
    const Reply ready = co_await submit_and_watch(op::Exists{ready_path_}, claim_.session());
    std::erase(members.names, kReady);

    if (ready.ok() && ready.stat.czxid > own_czxid) {
      round_ = ready.stat.czxid;
      break;
    }
    if (was_opened) {
      round_ = members.stat.pzxid;
      break;
    }
    if (ready.ok()) {
      co_await await_round_end(ready.stat.czxid);
    } else if (ready.status != Status::no_node) {
      fail_unless_interrupted(ready);
    } else if (members.names.size() >= parties_) {
      co_await create_ready(members.names);
    } else {
      std::string awaited =
          text("{} parties, of which {} had come", parties_, members.names.size());
      co_await await_other_process(std::move(awaited));
    }
  }
}

// The multi checks each member's node, so a member that has just withdrawn is not counted.
Task<> Barrier::create_ready(const std::vector<std::string>& names) {
  std::vector<std::string> paths(parties_);
  std::vector<op::Write> operations;
  operations.reserve(parties_ + 1);
  for (std::size_t index = 0; index < parties_; ++index) {
    paths[index] = join(path(), names[index]);
    operations.emplace_back(op::Check{paths[index]});
  }
  operations.emplace_back(op::Create{ready_path_});
  const Reply reply = co_await submit(op::Multi{operations}, claim_.session());
  if (reply.status != Status::no_node && reply.status != Status::node_exists) {
    fail_unless_interrupted(reply);
  }
}

// Waits until the round's members have left, and then deletes `ready`. A job that has stopped looks
// only once, in case it was the last member.
Task<> Barrier::await_round_end(Zxid round) {
  do {
    const auto members = co_await members_of(round);
    if (!members) {
      co_await await_connection();
    } else if (members->empty()) {
      co_await remove_ready(round);
      co_return;
    } else if (!stopped()) {
      const Reply member = co_await submit_and_watch(op::GetData{members->back()});
      if (member.ok()) {
        std::string awaited = text("{} members to leave", members->size());
        co_await await_other_process(std::move(awaited));
      } else if (member.status != Status::no_node) {
        fail_unless_interrupted(member);
      }
    }
  } while (!stopped());
}

Task<std::optional<std::vector<std::string>>> Barrier::members_of(Zxid round) {
  Reply listing = co_await submit(op::GetChildren{path()});
  if (!listing.ok() && listing.status != Status::no_node) {
    fail_unless_interrupted(listing);
    co_return std::nullopt;
  }
  std::erase(listing.names, kReady);
  std::ranges::sort(listing.names);
  std::vector<op::Read> reads;
  reads.reserve(listing.names.size());
  for (std::string& name : listing.names) {
    name = join(path(), name);
    reads.emplace_back(op::GetData{name});
  }
  std::vector<std::string> members;
  if (reads.empty()) {
    co_return members;
  }

  const Reply read = co_await submit(op::MultiRead{reads});
  if (!read.ok()) {
    fail_unless_interrupted(read);
    co_return std::nullopt;
  }
  for (std::size_t index = 0; index < reads.size(); ++index) {
    const Reply& member = read.results[index];
    if (member.status != Status::no_node && member.stat.czxid <= round) {
      members.push_back(listing.names[index]);
    }
  }
  co_return members;
}

// A slow delete must not remove the `ready` of a later round, but a delete can only check a version
// and not a czxid. So the same multi also raises the parent's version, which was read together with
// `ready`. Curator and kazoo do not raise it. To guard against their rounds, `ready` is first given
// a version that a new `ready` does not have.
Task<> Barrier::remove_ready(Zxid round) {
  const std::array<op::Read, 2> reads{op::GetData{ready_path_}, op::GetData{path()}};
  const PendingReply marking = submit(op::SetData{ready_path_, BytesView{}, 0});
  const PendingReply reading = submit(op::MultiRead{reads});
  Reply reply = co_await marking;
  if (reply.ok() || reply.status == Status::bad_version) {
    reply = co_await reading;
  }
  if (reply.ok()) {
    const Reply ready = std::move(reply.results.front());
    const Reply parent = std::move(reply.results.back());
    reply = ready.ok() ? parent : ready;
    if (reply.ok() && ready.stat.czxid <= round) {
      const std::array<op::Write, 2> removal{op::SetData{path(), parent.data, parent.stat.version},
                                             op::Remove{ready_path_, ready.stat.version}};
      reply = co_await submit(op::Multi{removal});
    }
  }
  if (reply.status != Status::no_node && reply.status != Status::bad_version) {
    fail_unless_interrupted(reply);
  }
}

}  // namespace

RecipeId Recipes::enter_barrier(std::string_view path, std::int32_t parties, StartOptions start) {
  return jobs_->launch(std::make_shared<Barrier>(*jobs_, path, parties), std::move(start),
                       check_positive("parties", parties));
}

void Recipes::leave_barrier(RecipeId barrier, Duration timeout, OnOutcome done) {
  const auto found = jobs_->find<Barrier>(barrier);
  const client::Session& session = jobs_->client().session();
  if (found && found->can_leave()) {
    found->leave({timeout, std::move(done)});
  } else if (session.state == client::State::closed) {
    jobs_->report_later(std::move(done), session.reason);
  } else {
    jobs_->report_later(std::move(done), {Status::bad_arguments,
                                          "the barrier has not been entered, or has been left"});
  }
}

}  // namespace covey::recipes
