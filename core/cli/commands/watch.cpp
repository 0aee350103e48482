#include <algorithm>
#include <limits>
#include <mutex>
#include <utility>

#include "core/cli/commands/commands.hpp"
#include "core/cli/support/znodes.hpp"

namespace covey::cli {
namespace {

using client::EventType;

struct WatchArguments : ZnodeArguments {
  bool recursive = false;
  bool data = false;
  std::optional<std::uint64_t> count;
};

struct Change {
  EventType type;
  std::string path;
};

// Carries news from the client's callbacks, so that a slow reader of our output cannot stall them.
class Inbox {
 public:
  struct News {
    std::vector<Change> changes;
    std::vector<std::string> notes;
  };

  explicit Inbox(std::string root) : root_(std::move(root)) {}

  void add(const client::WatchEvent& event) {
    constexpr std::size_t kMostChanges = 100'000;
    const std::scoped_lock lock(mutex_);
    if (news_.changes.size() < kMostChanges) {
      news_.changes.push_back({event.type, std::string(event.path)});
    } else {
      news_.changes.back() = {EventType::read_again, root_};
    }
    filled_ = true;
  }

  void add(const client::Session& session) {
    const std::scoped_lock lock(mutex_);
    const bool connected = session.state == client::State::connected;
    if (std::exchange(connected_, connected) != connected) {
      news_.notes.push_back(connected ? "Connected again."
                                      : text("Not connected: {}", session.reason.detail));
      filled_ = true;
    }
  }

  News take(BlockingClient& connection) {
    connection.wait(filled_);
    const std::scoped_lock lock(mutex_);
    filled_ = false;
    return std::exchange(news_, {});
  }

 private:
  std::string root_;
  std::mutex mutex_;
  News news_;
  bool connected_ = true;
  std::atomic<bool> filled_ = false;
};

std::string_view event_name(EventType type) {
  switch (type) {
    case EventType::created: return "created";
    case EventType::deleted: return "deleted";
    case EventType::data_changed: return "data_changed";
    case EventType::children_changed: return "children_changed";
    case EventType::read_again: return "read_again";
  }
  return "unknown";
}

// Nothing if the change leaves no data to show.
std::optional<client::Reply> data_after(const Change& change, BlockingClient& connection) {
  using client::Status;
  if (change.type == EventType::deleted || change.type == EventType::children_changed) {
    return std::nullopt;
  }
  client::Reply reply;
  do {
    reply = connection.try_call(client::op::GetData{change.path}, {.timeout = client::kForever});
  } while (reply.status == Status::session_expired);
  if (reply.status == Status::no_node || reply.status == Status::no_auth) {
    return std::nullopt;
  }
  throw_if_failed(reply);
  return reply;
}

void show(const WatchArguments& given, const Change& change, BlockingClient& connection) {
  const auto node = given.data ? data_after(change, connection) : std::nullopt;
  if (given.json) {
    JsonObject record{{"event", event_name(change.type)}, {"path", change.path}};
    if (node) {
      record["stat"] = stat_json(node->stat);
      add_data(record, node->data);
    }
    print_json(record);
  } else {
    print_line(text("{} {}{}", event_name(change.type), change.path,
                    node ? " = " + printable(node->data.value_or("")) : ""));
  }
}

void watch(const WatchArguments& given) {
  Inbox inbox(given.path);
  BlockingClient connection(given.connection);
  client::WatcherId watcher{};
  connection.start([&](client::Client& client, recipes::Recipes&) {
    watcher = client.add_watcher([&inbox](const client::WatchEvent& event) { inbox.add(event); });
    client.add_session_listener([&inbox](const client::Session& session) { inbox.add(session); });
  });
  connection.call(client::op::AddWatch{given.path, given.recursive}, {.watcher = watcher});
  print_note(text("Watching {}.", printable(given.path)));

  for (std::uint64_t shown = 0;;) {
    const Inbox::News news = inbox.take(connection);
    std::ranges::for_each(news.notes, print_note);
    for (const Change& change : news.changes) {
      show(given, change, connection);
      if (++shown == given.count) {
        return;
      }
    }
    flush_output();
  }
}

}  // namespace

Command watch_command() {
  const auto given = std::make_shared<WatchArguments>();
  return {
      .name = "watch",
      .summary = "Print a line for each change to a node",
      .arguments =
          {
              required("PATH", into(given->path), "The node, which need not exist yet"),
              flag("-r,-R,--recursive", given->recursive, "Watch everything below it too"),
              flag("-d,--data", given->data, "Read and show the data after each change"),
              option("-n,--count", "N",
                     number(given->count, 1, std::numeric_limits<std::uint32_t>::max()),
                     "Stop after N events"),
              json_flag(given->json),
          },
      .connection = connection_arguments(given->connection),
      .notes =
          "The events are created, deleted, data_changed and, without -r, children_changed.\n"
          "read_again says that some may have been missed, as after a reconnection.",
      .examples = {"covey watch /config/mail --data", "covey watch -r /services --json",
                   "covey watch /deploy/go --count 1 && ./deploy"},
      .run = [given] { watch(*given); },
  };
}

}  // namespace covey::cli
