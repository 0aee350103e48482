#include "core/server/clients/event_log.hpp"

#include <algorithm>
#include <functional>
#include <span>

#include "core/protocol/records.hpp"

namespace covey::server {
namespace {

// An event takes about this much memory besides its frame, including its entry in a log.
constexpr std::size_t kEventOverheadBytes = 160;
constexpr std::size_t kEventHeaderBytes = 32;

constexpr auto kNumberOfEvent = &std::pair<EventNumber, SharedEvent>::first;

}  // namespace

void write_event(Writer& out, Zxid zxid, protocol::EventType type, BytesView path) {
  out.write_frame(protocol::ReplyHeader{protocol::kEventXid, zxid, protocol::Error::ok},
                  protocol::WatchEvent{type, protocol::kStateConnected, path});
}

SharedEvent EventStore::add(Zxid zxid, protocol::EventType type, BytesView path,
                            const tree::SharedAcl& acl) {
  const std::size_t bytes_before = bytes_;
  auto event = std::make_unique<Event>(bytes_);
  event->number = end_++;
  event->frame.reserve(kEventHeaderBytes + path.size());
  Writer out(event->frame);
  write_event(out, zxid, type, path);
  event->acl = share(acl);
  event->memory.resize(kEventOverheadBytes + event->frame.size());
  event->offset = end_offset_;
  end_offset_ += bytes_ - bytes_before;
  return event.release();
}

// An ACL can be far larger than an event, and can outlive its nodes. It counts once, for as long as
// any event has it.
std::shared_ptr<const tree::SharedAcl> EventStore::share(const tree::SharedAcl& acl) {
  const BytesView encoded = acl.view().encoded;
  if (encoded.empty()) {
    return nullptr;
  }
  std::weak_ptr<const tree::SharedAcl>& known = acls_[encoded.data()];
  if (!known.expired()) {
    return known.lock();
  }
  const auto forget = [this, encoded](const tree::SharedAcl* unused) {
    const std::unique_ptr<const tree::SharedAcl> owned(unused);
    bytes_ -= encoded.size();
    acls_.erase(encoded.data());
  };
  std::shared_ptr<const tree::SharedAcl> shared(std::make_unique<tree::SharedAcl>(acl).release(),
                                                forget);
  bytes_ += encoded.size();
  known = shared;
  return shared;
}

void EventLog::append(SharedEvent event) {
  const std::size_t bytes = event->memory.amount();
  entries_.push_back({std::move(event), bytes_});
  bytes_ += bytes;
}

void EventLog::set_announced(EventNumber end) {
  announced_ = end;
  trim();
}

std::size_t EventLog::lower_bound(EventNumber number) const {
  const auto kept = std::span(entries_).subspan(released_);
  const auto found = std::ranges::lower_bound(
      kept, number, {}, [](const Entry& entry) { return entry.event->number; });
  return erased_ + released_ + static_cast<std::size_t>(found - kept.begin());
}

void EventLog::unpin(std::size_t index) {
  --entries_[index - erased_].pins;
  trim();
}

void EventLog::trim() {
  while (released_ < entries_.size() && entries_[released_].pins == 0 &&
         entries_[released_].event->number < announced_) {
    entries_[released_++].event.reset();
  }
  if (2 * released_ > entries_.size()) {
    entries_.erase(entries_.begin(), entries_.begin() + static_cast<std::ptrdiff_t>(released_));
    erased_ += std::exchange(released_, 0);
  }
}

void PendingEvents::add(SharedEvent event) {
  single_bytes_ += event->memory.amount();
  const EventNumber number = event->number;
  single_.emplace_back(number, std::move(event));
  std::ranges::push_heap(single_, std::greater{}, kNumberOfEvent);
}

// If the log already has a cursor here, that is at the same index, and only its end moves.
void PendingEvents::add(std::uint32_t source, const std::shared_ptr<EventLog>& log,
                        EventNumber since) {
  const std::size_t index = log->lower_bound(std::max(since, taken_));
  if (index == log->end()) {
    return;
  }
  const auto [cursor, is_new] =
      cursors_.try_emplace({log->at(index).number, source}, Cursor{log, index, index});
  cursor->second.end = log->end();
  if (is_new) {
    log->pin(index);
  }
}

std::size_t PendingEvents::bytes() const {
  constexpr std::size_t kSampledCursors = 8;
  std::size_t sampled = 0;
  std::size_t bytes = 0;
  for (auto next = cursors_.begin(); next != cursors_.end() && sampled < kSampledCursors; ++next) {
    bytes += next->second.log->bytes_from(next->second.index);
    ++sampled;
  }
  return single_bytes_ + (sampled == 0 ? 0 : bytes * cursors_.size() / sampled);
}

void PendingEvents::drop_single(EventNumber number) {
  constexpr std::size_t kKeptCapacity = 16;
  while (!single_.empty() && single_.front().first == number) {
    single_bytes_ -= single_.front().second->memory.amount();
    std::ranges::pop_heap(single_, std::greater{}, kNumberOfEvent);
    single_.pop_back();
  }
  if (single_.empty() && single_.capacity() > kKeptCapacity) {
    single_.shrink_to_fit();
  }
}

void PendingEvents::move_cursor(Cursors::node_type node, std::size_t index) {
  Cursor& cursor = node.mapped();
  if (index == cursor.end) {
    cursor.log->unpin(cursor.index);
    return;
  }
  cursor.log->pin(index);
  cursor.log->unpin(std::exchange(cursor.index, index));
  node.key().first = cursor.event().number;
  cursors_.insert(std::move(node));
}

}  // namespace covey::server
