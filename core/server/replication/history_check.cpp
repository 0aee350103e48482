#include "core/server/replication/history_check.hpp"

#include <limits>

namespace covey::server {
namespace {

// A Hello from an older cluster keeps this server from serving for this many election timeouts.
constexpr int kWithdrawalTimeouts = 20;

// Returns the time that decides which of two clusters is older. A cluster that began at the first
// feature level is older than any other. A member that does not know its cluster's age never counts
// as older.
WallTime bootstrap_time(const tree::ClusterMetadata& metadata, const storage::Epochs& epochs) {
  constexpr WallTime kUnknown{std::numeric_limits<std::int64_t>::max()};
  if (epochs.rebuilding) {
    return kUnknown;
  }
  if (epochs.seed == 0 || !metadata.is_recorded()) {
    return metadata.founded;
  }
  const std::vector<EpochEnd>& ends = metadata.epochs.ends();  // The first epoch is the backup's.
  return ends.size() > 1 ? static_cast<WallTime>(ends[1].start_time) : kUnknown;
}

}  // namespace

void HistoryCheck::describe(Hello& ours) const {
  const storage::Epochs epochs = zab_.local().state().epochs;
  ours.cluster = epochs.cluster;
  ours.founded = bootstrap_time(context_.state->cluster(), epochs);
  ours.position_of_receiver = watermarks_.position_of(ours.to);
}

void HistoryCheck::describe(Checkpoints& ours) const {
  if (const auto& period = zab_.serving_period()) {
    ours.position = {period->epoch, zab_.local().durable_commit()};
  }
}

// Voters that have all lost their disks know only their zoo.cfg. They cannot tell that the cluster
// has gone on with other members, so those members keep dialling them.
bool HistoryCheck::accepts(const Hello& theirs, bool is_member) {
  const zab::DurableState own = zab_.local().state();
  const Instant until = context_.now + (kWithdrawalTimeouts * context_.options.election_timeout);
  if (own.epochs.seed != 0 || is_member || theirs.uninitialized) {
    return true;
  }
  if (own.is_uninitialized()) {
    zab_.postpone_bootstrap(until);
    return true;
  }
  const WallTime founded = context_.state->cluster().founded;
  // Without reconfig, the other cluster's members never changed. Whoever wrote our zoo.cfg must
  // then have left that server out on purpose.
  if (!theirs.reconfigurable || theirs.cluster == ClusterId{} ||
      theirs.cluster == own.epochs.cluster || theirs.founded >= founded) {
    return true;
  }
  zab_.withdraw_until(
      until,
      text(
          "server {} of the older cluster {:016x} counts this server as a member, so this cluster, "
          "{:016x}, may have been founded by mistake. If the older cluster is retired, stop that "
          "server, and this server will serve again. Only if the older cluster is the real one, "
          "stop the members of this cluster, and move everything but myid out of their directories",
          raw(theirs.from), raw(theirs.cluster), raw(own.epochs.cluster)));
  return false;
}

// The files that this server started from matter only until a leader has brought it up to date.
void HistoryCheck::check_for_old_copy(const Hello& theirs) {
  const zab::DurableState own = zab_.local().state();
  const storage::DurablePosition& known = theirs.position_of_receiver;
  if (has_served_ || own.is_uninitialized() || own.epochs.rebuilding ||
      theirs.cluster != own.epochs.cluster ||
      storage::DurablePosition{own.epochs.current, own.last} >= known) {
    return;
  }
  context_.logger().error(
      "this server was started from an old copy of its disk: it has epoch {} and zxid {:#x}, and "
      "server {} has known it at epoch {} and zxid {:#x}. This server has no vote until it has "
      "synced with a leader",
      raw(own.epochs.current), raw(own.last), raw(theirs.from), raw(known.epoch), raw(known.zxid));
  zab_.request_rebuild();
  context_.rebuild_reason = "it was started from an old copy of its disk";
}

void HistoryCheck::receive(ServerId peer, const Checkpoints& theirs) {
  if (const auto& period = zab_.serving_period();
      period && theirs.position.epoch == period->epoch &&
      theirs.cluster == zab_.local().state().epochs.cluster) {
    watermarks_.set_position_of(peer, theirs.position);
  }
}

}  // namespace covey::server
