// The parts of ServerProcess through which a test damages its data or acts as its operator.

#include <chrono>
#include <utility>

#include "core/base/check.hpp"
#include "core/storage/snapshot.hpp"
#include "core/tree/state.hpp"
#include "tests/sim/world/offline.hpp"
#include "tests/sim/world/server_process.hpp"

namespace covey::sim {
namespace {

constexpr BytesView kCorruptedPath = "/zookeeper/quota";

}  // namespace

void ServerProcess::wipe() {
  check(!running(), "only a stopped server is wiped");
  timeline().note(name(), "! wiped");
  std::ranges::for_each(disks_, &FakeDisk::wipe);
  data_loss_ = DataLoss::detected;
}

void ServerProcess::flip_bit(FakeDisk& disk, const std::string& file, std::uint64_t bit) {
  timeline().note(name(), "! byte {} of {} rots", bit / 8, file);
  disk.flip_bit(file, bit);
  data_loss_ = DataLoss::undetected;
}

ServerProcess::Image ServerProcess::image() const {
  Image image;
  for (const FakeDisk& disk : disks_) {
    image.push_back(disk.image());
  }
  return image;
}

void ServerProcess::replace_files(const Image& image) {
  check(!running(), "only a stopped server's files are replaced");
  for (std::size_t index = 0; index < disks_.size(); ++index) {
    disks_[index].restore(image.at(index));
  }
  data_loss_ = DataLoss::undetected;
}

void ServerProcess::corrupt_tree() {
  timeline().note(name(), "! its tree is corrupted");
  mutable_tree(replica().state()).overwrite(kCorruptedPath, name());
  has_corrupt_tree_ = ever_had_corrupt_tree_ = true;
  refresh_report();
}

void ServerProcess::refresh_report() {
  report_ = replica_->report();
  if ((data_loss_ == DataLoss::undetected || has_corrupt_tree_) && report_.rebuilding) {
    data_loss_ = DataLoss::detected;
  } else if (data_loss_ == DataLoss::detected && serving() && !report_.rebuilding) {
    data_loss_ = DataLoss::none;
  }
  // A restart can undo the corruption, or bring it back from a snapshot.
  has_corrupt_tree_ =
      ever_had_corrupt_tree_ && replica_->state().tree().find(kCorruptedPath)->data_length() > 0;
}

WallTime ServerProcess::wall_time() const {
  const auto passed = std::chrono::duration_cast<Milliseconds>(timeline().now());
  return WallTime{(wall_clock_origin_ + passed).count()};
}

void ServerProcess::step_wall_clock(Milliseconds step) {
  timeline().note(name(), "! its wall clock steps by {} ms", step.count());
  wall_clock_origin_ += step;
}

void ServerProcess::in_next_turn(std::function<void()> call) {
  check(running(), "the server is running");
  for_next_turn_.push_back(std::move(call));
  wake();
}

void ServerProcess::expire(SessionId session) {
  in_next_turn([this, session] { replica_->expire(session); });
}

void ServerProcess::transfer_leadership(const ServerProcess& transferee) {
  timeline().note(name(), "! is asked to make {} the leader", transferee.name());
  in_next_turn([this, id = transferee.id()] { replica_->transfer_leadership(id); });
}

void ServerProcess::take_snapshot() {
  timeline().note(name(), "! is asked for a snapshot");
  snapshots_asked_at_.emplace(++last_token_, report_.applied);
  in_next_turn([this, token = last_token_] { replica_->snapshot(token); });
}

// The file itself may be gone, if a newer snapshot from a leader has had it purged.
void ServerProcess::check_snapshot(const server::CompletedSnapshot& taken) {
  if (taken.token > last_token_) {
    return;  // The snapshot was taken for a backup.
  }
  const auto asked = snapshots_asked_at_.find(taken.token);
  check(asked != snapshots_asked_at_.end(), "a snapshot's token comes back once");
  const std::vector<Zxid> files = storage::list_snapshots(data_disk());
  const Zxid newest = files.empty() ? Zxid{} : files.back();
  timeline().expect(needs_repair() || (asked->second <= taken.zxid && taken.zxid <= newest),
                    "{} was asked for a snapshot at zxid {:#x}, named {:#x}, and has {:#x}", name(),
                    raw(asked->second), raw(taken.zxid), raw(newest));
  snapshots_asked_at_.erase(asked);
  last_snapshot_taken_ = taken.zxid;
}

}  // namespace covey::sim
