#include "core/server/replication/watermark_updater.hpp"

#include <algorithm>
#include <utility>

namespace covey::server {

WatermarkUpdater::WatermarkUpdater(Context& context, const Journal& journal, Zxid committed,
                                   std::vector<storage::PeerPosition> peers)
    : context_(context),
      journal_(journal),
      writer_(context.environment.data_disk),
      seen_end_(journal.end()),
      committed_(committed),
      peers_(std::move(peers)) {
  write_now();
}

storage::DurablePosition WatermarkUpdater::position_of(ServerId peer) const {
  const auto found = std::ranges::find(peers_, peer, &storage::PeerPosition::id);
  return found == peers_.end() ? storage::DurablePosition{} : found->position;
}

void WatermarkUpdater::set_position_of(ServerId peer, storage::DurablePosition position) {
  if (position != position_of(peer)) {
    std::erase_if(peers_, [peer](const storage::PeerPosition& one) { return one.id == peer; });
    peers_.insert(peers_.begin(), {peer, position});  // The file keeps only the first peers.
    has_moved_ = true;
  }
}

storage::Watermarks WatermarkUpdater::watermarks(const JournalEnd& end) const {
  return {end.epochs, end.log, std::min(committed_, end.log.synced),
          storage::log_location_of(context_.directories()), peers_};
}

void WatermarkUpdater::end_turn(Zxid committed) {
  if (committed != committed_ || journal_.end() != seen_end_) {
    committed_ = committed;
    seen_end_ = journal_.end();
    has_moved_ = true;
  }
  if (!has_moved_ || !seen_end_) {
    return;
  }
  due_ = std::min(due_, context_.now + context_.options.watermarks_delay);
  if (is_writing_) {
    return;
  }
  if (context_.now < due_) {
    context_.wake_by(due_);
    return;
  }
  has_moved_ = false;
  is_writing_ = true;
  due_ = kNever;
  context_.add_disk_job(
      DiskLane::watermarks,
      [this, contents = watermarks(*seen_end_), replaces = std::exchange(must_replace_, false)] {
        if (replaces) {
          writer_.close();
        }
        writer_.write(contents);
      },
      [this] { is_writing_ = false; });
}

void WatermarkUpdater::write_now() {
  if (seen_end_) {
    writer_.write(watermarks(*seen_end_));
  }
}

}  // namespace covey::server
