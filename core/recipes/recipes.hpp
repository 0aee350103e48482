#pragma once

#include <cstdint>
#include <functional>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <variant>

#include "core/base/bytes.hpp"
#include "core/base/time.hpp"
#include "core/client/client.hpp"
#include "core/recipes/view.hpp"

namespace covey::recipes {

using client::Outcome;
using client::Status;

// Identifies a hold, barrier, registration or view, from the call that starts it until close().
enum class RecipeId : std::uint64_t {};

struct StartResult : Outcome {
  std::int64_t token = 0;  // A hold's fencing token rises from one exclusive holder to the next.
  // The path of a hold's or a registration's node. A registration's path ends in the instance's id.
  std::string node;
  std::optional<Bytes> data;  // The data of a job that was taken.
  std::int64_t count = 0;     // A job's attempts, a queue's size or a counter's value.
  protocol::Stat stat{};      // The stat of a node that was read or written.
};

using OnStarted = std::function<void(const StartResult&)>;
using OnOutcome = std::function<void(const Outcome&)>;

struct StartOptions {
  // The timeout covers the whole start, and client::kForever sets no limit. Zero tries once: the
  // recipe waits for the servers, within client::Options::call_timeout, but never for another
  // process.
  Duration timeout = client::kForever;
  // `done` runs exactly once. After a failure the recipe deletes its nodes, and needs no close().
  OnStarted done;
};

enum class LockMode : std::uint8_t { exclusive, shared };

// Identifies a thread or task that may enter its own locks again. Zero means nobody.
enum class OwnerId : std::int64_t {};

// A contender's Reply::count is a combination of these. The numbers are part of the C ABI.
inline constexpr std::uint32_t kContenderHolds = 1;
inline constexpr std::uint32_t kContenderShared = 2;

inline constexpr std::int32_t kMaxPartitions = 65'536;

// set_config() accepts these in place of a version number.
inline constexpr std::int64_t kAnyConfig = protocol::kAnyVersion;
inline constexpr std::int64_t kNoConfig = 0x1'0000'0000;  // The node must be missing or empty.

enum class ConfigFormat : std::uint8_t { json, bytes };

struct ConfigWatchOptions {
  bool required = false;
  ConfigFormat format = ConfigFormat::json;
  // The view opens with this entry, and is stale, if no server answers soon. A null entry says that
  // there was no value.
  std::optional<std::shared_ptr<const ViewEntry>> fallback;
};

struct ConfigWriteOptions {
  ConfigFormat format = ConfigFormat::json;
  RecipeId fence{};     // If this is not zero, the write applies only while that hold is held.
  SessionId session{};  // If this is not zero, the write is sent only in that session.
};

// The state of one read-modify-write of a config value, through all its attempts.
struct ConfigUpdate {
  std::string path;
  ConfigWriteOptions options;
  std::int64_t expected = kNoConfig;  // read_config() sets this to what it finds.
  Instant read_at{};
  Duration backoff{};  // The next read waits for a random part of this. Each conflict raises it.
};

// What is not given stays as it is.
struct InstanceUpdate {
  std::optional<std::map<std::string, std::string>> meta;
  std::optional<bool> enabled;
};

struct FeedOptions {
  std::optional<Zxid> since;  // Nothing means the oldest transaction that the server has.
  Duration wait{};            // How long to wait for a change. This may be client::kForever.
  bool with_callers = false;
};

// The zxid kNoZxid means the present.
using PointInHistory = std::variant<Zxid, WallTime>;

inline constexpr std::string_view kRegistryRoot = "/services";

struct Options {
  // A queue whose sequence numbers reach this limit is drained, and starts again from zero. Servers
  // run out of numbers at 2^31, and the gap leaves room for contenders that arrive meanwhile.
  std::int64_t sequence_limit = 0x7F00'0000;
};

class Jobs;

// The recipes of one client, which docs/recipes.md describes.
//
// The client's rules apply: call these functions during a turn, and callbacks run later in a turn,
// never inside the call. A callback may be empty. Arguments are copied. Destroy this object just
// before the client, with no turn in between.
class Recipes {
 public:
  explicit Recipes(client::Client& client, Options options = {});
  ~Recipes();

  // These start a hold. `name` is stored in the nodes for others to read. `lost` runs at most once,
  // with lock_lost, between a successful start and close(). A lost hold still needs close().
  RecipeId lock(std::string_view path, LockMode mode, BytesView name, StartOptions start,
                OnOutcome lost);
  // Locks all the paths or none. If `owner` has a hold on all of them already, the new hold shares
  // its nodes and its token, and the nodes are deleted when the last of these holds is closed.
  RecipeId lock_all(std::span<const std::string> paths, LockMode mode, BytesView name,
                    OwnerId owner, StartOptions start, OnOutcome lost);
  RecipeId semaphore(std::string_view path, std::int32_t permits, BytesView name,
                     StartOptions start, OnOutcome lost);
  RecipeId lead(std::string_view path, BytesView name, StartOptions start, OnOutcome lost);

  // Returns ok if the hold is held at the time of this turn, and otherwise lock_lost with the
  // reason.
  [[nodiscard]] Outcome check(RecipeId hold) const;
  // Returns the hold's nodes, for CallOptions::fence. They are valid until the next turn.
  [[nodiscard]] std::span<const std::string> fence_of(RecipeId hold) const;
  // Submits a write that is applied only while the hold is held, and otherwise fails with
  // lock_lost.
  client::CallId submit_fenced(RecipeId hold, const client::Operation& request,
                               client::CallOptions options, client::Completion done);

  // Adds a job to a queue. Like queue_size() and the counter's calls, it needs no close(), which
  // would cancel it.
  RecipeId put_job(std::string_view path, BytesView data, std::int32_t priority, Duration delay,
                   StartOptions start);
  // Starts a hold on a queue's next job. close() puts the job back, later after each attempt.
  RecipeId take_job(std::string_view path, StartOptions start, OnOutcome lost);
  // Removes the job if it is still held, and closes the hold whatever the outcome.
  void finish_job(RecipeId hold, OnOutcome done);
  // Closes the hold, and puts the job back after this delay.
  void retry_job(RecipeId hold, Duration delay, OnOutcome done);
  // Closes the hold, and leaves the job as if it had never been taken.
  void decline_job(RecipeId hold);
  RecipeId queue_size(std::string_view path, StartOptions start);

  // Adds to a counter, once. If `fence` is not zero, the add applies only while that hold is held.
  RecipeId add_to_counter(std::string_view path, std::int64_t amount, RecipeId fence,
                          StartOptions start);
  RecipeId read_counter(std::string_view path, StartOptions start);

  // Lists the holders and waiters of a lock or an election, in order, in Reply::results. Each has
  // a path, a stat, its name as data, and flags as its count. This needs no close(), which would
  // cancel it.
  RecipeId list_contenders(std::string_view path, Duration timeout, client::Completion done);

  // Keeps this member in a group, through any number of sessions. The view has the members.
  RecipeId join_group(std::string_view path, std::string_view name, BytesView data,
                      StartOptions start, ViewListener listener);
  // Joins the members that share out `count` partitions. The view has an entry for each partition
  // that this member owns and may keep. The entry's path ends in the partition's number, and its
  // czxid is the token.
  RecipeId join_partitions(std::string_view path, std::int32_t count, BytesView name,
                           StartOptions start, ViewListener listener);
  // Gives the caller the hold behind such an entry, once. No other member gets the partition until
  // that hold is closed or lost. Returns zero if the view has no such entry with this token, or its
  // hold has been taken.
  RecipeId take_partition(RecipeId member, std::int32_t partition, std::int64_t token,
                          OnOutcome lost);

  // Enters a double barrier. The start succeeds once `parties` members have entered.
  RecipeId enter_barrier(std::string_view path, std::int32_t parties, StartOptions start);
  // Waits until every member is leaving, and closes the barrier whatever the outcome.
  void leave_barrier(RecipeId barrier, Duration timeout, OnOutcome done);

  // Keeps an ephemeral node in place, through any number of sessions, until it is closed. The start
  // waits while another session has the node.
  RecipeId keep(std::string_view path, BytesView data, StartOptions start);
  // Keeps the instance registered in the same way.
  RecipeId register_instance(std::string_view root, const Instance& instance, StartOptions start);
  // These change a kept node or a registration in place. `done` runs once the node shows the
  // change. After the call timeout it gets outcome_unknown, and the recipe goes on trying.
  void set_kept_data(RecipeId kept, BytesView data, OnOutcome done);
  void update_instance(RecipeId registration, const InstanceUpdate& update, OnOutcome done);
  // The instance is healthy for this long, and then unhealthy until the next report.
  void report_health(RecipeId registration, Duration healthy_for, OnOutcome done);
  // Lists the services that have an instance, in Reply::names. This needs no close(), which would
  // cancel it.
  RecipeId list_services(std::string_view root, client::Completion done);

  // These start a view. A view is loaded when its start succeeds, and it keeps its last good value
  // through outages.
  RecipeId watch_service(std::string_view root, std::string_view name, StartOptions start,
                         ViewListener listener);
  // Broken JSON fails the start with invalid_json. If `required`, a missing node fails it with
  // no_node.
  RecipeId watch_config(std::string_view path, ConfigWatchOptions options, StartOptions start,
                        ViewListener listener);
  RecipeId watch_node(std::string_view path, StartOptions start, ViewListener listener);
  RecipeId watch_children(std::string_view path, StartOptions start, ViewListener listener);
  RecipeId watch_leader(std::string_view path, StartOptions start, ViewListener listener);
  RecipeId watch_subtree(std::string_view path, StartOptions start, ViewListener listener);
  // Returns the view, or null unless it is open and loaded. The pointer is valid until the next
  // turn.
  [[nodiscard]] const View* view(RecipeId view) const;

  // Validates and publishes a value, creating the node and its parents. `expected` is a version,
  // kAnyConfig or kNoConfig, and the write fails with bad_version if the node does not match it.
  // Once the write succeeds, this client's views of the path show the value. The write needs no
  // close(), which would cancel it.
  RecipeId set_config(std::string_view path, BytesView data, std::int64_t expected,
                      StartOptions start, const ConfigWriteOptions& options = {});
  // Reads the stored value for an update. It fails with no_node or invalid_json if there is no
  // usable value, and write_config() may follow either failure. After a conflict, it backs off
  // first.
  RecipeId read_config(const std::shared_ptr<ConfigUpdate>& update, OnStarted done);
  // Works as set_config() does, if the node is still as read_config() found it.
  RecipeId write_config(const std::shared_ptr<ConfigUpdate>& update, BytesView data,
                        OnStarted done);

  // These four fill Reply::history. They need no close(), which would cancel them.

  // Gives one batch, which is the branch as of one recent zxid.
  RecipeId read_branch(std::string_view path, Duration timeout, client::Completion done);
  // Gives the next transactions that changed the branch. If there are none by the end of the wait,
  // or for a few seconds while the history grows, it gives one batch without changes. The last
  // batch's zxid is where to go on.
  RecipeId read_feed(std::string_view path, const FeedOptions& options, client::Completion done);
  // Works as read_branch() does, at any point of the history, and with each node's mode and ACL.
  RecipeId read_branch_at(std::string_view path, PointInHistory point, Duration timeout,
                          client::Completion done);
  // Gives a batch for each of a node's last `limit` values up to `through`. The newest is last.
  RecipeId read_revisions(std::string_view path, Zxid through, std::int32_t limit, Duration timeout,
                          client::Completion done);

  // Sets the node's data, or creates the node and its parents. Like ensure_path(), it needs no
  // close(), which would cancel it.
  RecipeId put(std::string_view path, DataView data, RecipeId fence, StartOptions start);
  RecipeId ensure_path(std::string_view path, StartOptions start);

  // Cancels a start (which fails with `cancelled`), releases a hold, leaves a barrier, ends a
  // registration or stops a view. `done` runs once the nodes are deleted. If the client is cut off,
  // `done` runs after a moment and the nodes are deleted in the background. `done` gets lock_lost
  // for a hold that had been lost. Otherwise it gets ok, even for an unknown or closed id.
  void close(RecipeId recipe, OnOutcome done = {});

  // Returns the number of recipes that are open or still cleaning up.
  [[nodiscard]] std::size_t open_count() const;

 private:
  std::unique_ptr<Jobs> jobs_;
};

}  // namespace covey::recipes
