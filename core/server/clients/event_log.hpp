#pragma once

#include <boost/smart_ptr/intrusive_ptr.hpp>
#include <boost/smart_ptr/intrusive_ref_counter.hpp>
#include <boost/unordered/unordered_flat_map.hpp>
#include <cstdint>
#include <limits>
#include <map>
#include <memory>
#include <utility>
#include <vector>

#include "core/base/codec.hpp"
#include "core/protocol/constants.hpp"
#include "core/server/clients/reservation.hpp"
#include "core/tree/acl_table.hpp"

namespace covey::server {

// A server numbers its watch events in the order of their changes.
using EventNumber = std::uint64_t;
inline constexpr EventNumber kNoEvent = std::numeric_limits<EventNumber>::max();

void write_event(Writer& out, Zxid zxid, protocol::EventType type, BytesView path);

// One change that has watchers. They all share it, and it lives until the last of them has it.
struct Event : boost::intrusive_ref_counter<Event, boost::thread_unsafe_counter> {
  explicit Event(std::size_t& total_bytes) : memory(total_bytes) {}

  EventNumber number = 0;
  std::uint64_t offset = 0;  // The memory of all earlier events, freed or not.
  Bytes frame;
  // The node's ACL at the time of the change, or null if it was open to all.
  std::shared_ptr<const tree::SharedAcl> acl;
  Reservation memory;
};
using SharedEvent = boost::intrusive_ptr<const Event>;

// Makes events, and counts their memory. It must outlive them.
class EventStore : boost::noncopyable {
 public:
  SharedEvent add(Zxid zxid, protocol::EventType type, BytesView path, const tree::SharedAcl& acl);

  // The number that the next event will get.
  [[nodiscard]] EventNumber end() const { return end_; }
  [[nodiscard]] std::size_t bytes() const { return bytes_; }
  // Returns the memory of this event and all later ones, freed or not.
  [[nodiscard]] std::uint64_t bytes_from(const Event& event) const {
    return end_offset_ - event.offset;
  }

 private:
  std::shared_ptr<const tree::SharedAcl> share(const tree::SharedAcl& acl);

  EventNumber end_ = 0;
  std::uint64_t end_offset_ = 0;
  std::size_t bytes_ = 0;
  // The key is the address of the ACL's bytes.
  boost::unordered_flat_map<const void*, std::weak_ptr<const tree::SharedAcl>> acls_;
};

// The events of the persistent watches, or of the recursive watches, on one path. A watcher that
// lags holds only a cursor in this log. Indexes count from the first event that the log ever had.
class EventLog {
 public:
  void append(SharedEvent event);
  // Every watcher now has a cursor for the events before this one, so the log need not keep them
  // for others.
  void set_announced(EventNumber end);

  [[nodiscard]] std::size_t end() const { return erased_ + entries_.size(); }
  [[nodiscard]] const Event& at(std::size_t index) const { return *entry(index).event; }
  // Returns the index of the first event that has this number or a later one.
  [[nodiscard]] std::size_t lower_bound(EventNumber number) const;
  [[nodiscard]] std::size_t bytes_from(std::size_t index) const {
    return bytes_ - entry(index).bytes_before;
  }

  // The log keeps every event from the first pinned one on.
  void pin(std::size_t index) { ++entries_[index - erased_].pins; }
  void unpin(std::size_t index);

 private:
  struct Entry {
    SharedEvent event;
    std::size_t bytes_before = 0;
    std::size_t pins = 0;
  };

  [[nodiscard]] const Entry& entry(std::size_t index) const { return entries_[index - erased_]; }
  void trim();

  std::vector<Entry> entries_;
  std::size_t erased_ = 0;    // This many entries came before entries_.
  std::size_t released_ = 0;  // This many of entries_ no longer hold their events.
  std::size_t bytes_ = 0;
  EventNumber announced_ = 0;
};

// The events that one connection has yet to get. It merges those of all the connection's watches,
// and yields each event once, however many watches saw it.
class PendingEvents {
 public:
  // Adds the event of a one-shot watch.
  void add(SharedEvent event);
  // Adds the log's events from `since` on, apart from those that were added before. `source` must
  // differ from that of any other log that has the same events.
  void add(std::uint32_t source, const std::shared_ptr<EventLog>& log, EventNumber since);

  [[nodiscard]] bool empty() const { return single_.empty() && cursors_.empty(); }
  // Returns the number of the oldest event, or kNoEvent.
  [[nodiscard]] EventNumber next() const {
    return std::min(single_.empty() ? kNoEvent : single_.front().first,
                    cursors_.empty() ? kNoEvent : cursors_.begin()->first.first);
  }
  // Returns the oldest event. There must be one.
  [[nodiscard]] const Event& front() const {
    const bool is_single = !single_.empty() && single_.front().first == next();
    return is_single ? *single_.front().second : cursors_.begin()->second.event();
  }
  // Estimates how many bytes of events the server keeps for this connection.
  [[nodiscard]] std::size_t bytes() const;

  // Removes the events before `end`, oldest first, and calls visit(event) for each. Stops after a
  // call that returns false.
  template <typename Visitor>
  void take(EventNumber end, Visitor visit) {
    for (bool wants_more = true; wants_more && next() < end;) {
      const EventNumber number = next();
      wants_more = visit(front());
      taken_ = number + 1;
      drop_single(number);
      while (next() == number) {
        auto node = cursors_.extract(cursors_.begin());
        const Cursor& cursor = node.mapped();
        // A run of events from one log needs no merging.
        const EventNumber run_end = std::min(end, next());
        std::size_t index = cursor.index + 1;
        for (; wants_more && index < cursor.end && cursor.log->at(index).number < run_end;
             ++index) {
          wants_more = visit(cursor.log->at(index));
          taken_ = cursor.log->at(index).number + 1;
        }
        move_cursor(std::move(node), index);
      }
    }
  }

 private:
  // The events of `log` from `index` up to `end` are pending. The cursor pins `index`.
  struct Cursor {
    std::shared_ptr<EventLog> log;
    std::size_t index;
    std::size_t end;

    [[nodiscard]] const Event& event() const { return log->at(index); }
  };
  // The key is the number of the cursor's next event, and its source.
  using Cursors = std::map<std::pair<EventNumber, std::uint32_t>, Cursor>;

  void drop_single(EventNumber number);
  void move_cursor(Cursors::node_type node, std::size_t index);

  std::vector<std::pair<EventNumber, SharedEvent>> single_;  // A heap with the oldest on top.
  std::size_t single_bytes_ = 0;
  Cursors cursors_;
  EventNumber taken_ = 0;  // No event before this one is pending.
};

}  // namespace covey::server
