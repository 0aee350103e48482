#pragma once

#include <cstdint>
#include <functional>
#include <memory>
#include <string>
#include <string_view>

#include "core/base/bytes.hpp"
#include "core/base/time.hpp"
#include "core/client/client.hpp"
#include "core/recipes/session_pin.hpp"
#include "core/recipes/view.hpp"

namespace covey::recipes {

using client::Outcome;
using client::Status;

// A hold, barrier, registration or view, from the call that asks for it until close().
enum class RecipeId : std::uint64_t {};

struct StartResult : Outcome {
  std::int64_t token = 0;  // Of a hold: rises from one exclusive holder to the next.
  std::string node;  // The path of a hold's or registration's node; the latter ends in its id.
};

using OnStarted = std::function<void(const StartResult&)>;
using OnOutcome = std::function<void(const Outcome&)>;

struct StartOptions {
  // Covers the whole start; client::kForever for no limit. Zero tries once: it waits for the
  // servers, within Options::call_timeout, but never for another process.
  Duration timeout = client::kForever;
  // Runs exactly once. After a failure the recipe withdraws its nodes, and needs no close().
  OnStarted done;
};

enum class LockMode : std::uint8_t { exclusive, shared };

// What set_config() may expect instead of a version number.
inline constexpr std::int64_t kAnyConfig = protocol::kAnyVersion;
inline constexpr std::int64_t kNoConfig = 0x1'0000'0000;  // That the node is missing.

// The state of one read-modify-write of a config value.
struct ConfigUpdate {
  std::string path;
  std::int64_t expected = kNoConfig;  // read_config() sets this to what it finds.
  SessionPin began_in;
};

inline constexpr std::string_view kRegistryRoot = "/services";

struct Options {
  // A queue whose sequence numbers reach this is drained and starts again from zero. The gap to
  // 2^31, where servers run out of them, is for the contenders who arrive meanwhile.
  std::int64_t sequence_limit = 0x7F00'0000;
};

class Jobs;

// Every recipe, over one client; docs/recipes.md describes them. The client's rules apply: make
// calls during its turns, and callbacks run later in a turn, never inside a call. Any may be empty.
// Arguments are copied. Destroy this just before the client, with no turn in between.
class Recipes {
 public:
  explicit Recipes(client::Client& client, Options options = {});
  ~Recipes();

  // Holds. `name` is stored in the nodes for others to read. `lost` runs at most once, with
  // lock_lost, after a successful start and before close(). A lost hold still needs close().
  RecipeId lock(std::string_view path, LockMode mode, BytesView name, StartOptions start,
                OnOutcome lost);
  RecipeId semaphore(std::string_view path, std::int32_t permits, BytesView name,
                     StartOptions start, OnOutcome lost);
  RecipeId lead(std::string_view path, BytesView name, StartOptions start, OnOutcome lost);

  // Ok, or lock_lost and why, at the time of this turn.
  [[nodiscard]] Outcome check(RecipeId hold) const;
  // A write that is applied only while the hold is held, and otherwise fails with lock_lost.
  client::CallId submit_fenced(RecipeId hold, const client::Operation& request,
                               client::CallOptions options, client::Completion done);

  // A double barrier: the start succeeds once `parties` members have entered.
  RecipeId enter_barrier(std::string_view path, std::int32_t parties, StartOptions start);
  // Waits until every member is leaving, and closes the barrier whatever the outcome.
  void leave_barrier(RecipeId barrier, Duration timeout, OnOutcome done);

  // Stays registered, through any number of sessions, until it is closed.
  RecipeId register_instance(std::string_view root, const Instance& instance, StartOptions start);

  // Views. They start loaded, and keep their last good value through outages.
  RecipeId watch_service(std::string_view root, std::string_view name, StartOptions start,
                         ViewListener listener);
  // If `required`, a missing node (no_node) or broken JSON (invalid_json) fails the start.
  RecipeId watch_config(std::string_view path, bool required, StartOptions start,
                        ViewListener listener);
  RecipeId watch_leader(std::string_view path, StartOptions start, ViewListener listener);
  RecipeId watch_subtree(std::string_view path, StartOptions start, ViewListener listener);
  // Null unless it is an open, loaded view. Valid until the next turn.
  [[nodiscard]] const View* view(RecipeId view) const;

  // Validates and publishes, creating the node and its parents. If `expected` (a version,
  // kAnyConfig or kNoConfig) is not what it finds, it fails with bad_version. By the time it
  // succeeds, this client's views of the path show the value. It needs no close(), which would
  // cancel it.
  RecipeId set_config(std::string_view path, BytesView json, std::int64_t expected,
                      StartOptions start);
  // Reads the stored value for an update. It fails with no_node or invalid_json if there is no
  // usable value, and write_config() may follow either failure. `done` must not be empty.
  client::CallId read_config(const std::shared_ptr<ConfigUpdate>& update, client::Completion done);
  // Works as set_config() does, but only in the session in which the update first read.
  RecipeId write_config(const ConfigUpdate& update, BytesView json, StartOptions start);

  // Cancels a start (it fails with `cancelled`), releases a hold, withdraws from a barrier, ends a
  // registration or stops a view. `done` runs once the nodes are gone, or when the client has been
  // cut off for a moment: removal then goes on in the background. It gets lock_lost for a hold that
  // had been lost, and otherwise ok, also for an id that is unknown or already closed.
  void close(RecipeId recipe, OnOutcome done = {});

  // Recipes that are open or still tidying up.
  [[nodiscard]] std::size_t open_count() const;

 private:
  std::unique_ptr<Jobs> jobs_;
};

}  // namespace covey::recipes
