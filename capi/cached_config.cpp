// The view of a config that has a local copy.

#include <memory>
#include <optional>
#include <string>
#include <utility>

#include "capi/local_copy.hpp"
#include "capi/view.hpp"

namespace covey::capi {
namespace {

bool is_same_value(const LocalCopy::Entry& one, const LocalCopy::Entry& other) {
  return one && other ? one->stat.mzxid == other->stat.mzxid && one->data == other->data
                      : one == other;
}

// A thread writes the file while there is something to write, so neither the client's thread nor
// the caller's waits for the disk. Values that arrive during a write are merged into the next one.
class CachedConfig final : public View {
 public:
  CachedConfig(LocalCopy file, std::optional<LocalCopy::Entry> stored)
      : file_(std::move(file)), latest_(std::move(stored)) {}

  // Call this during a turn. If it returns true, the caller must then have write_all() run.
  bool save(const covey_snapshot& snapshot, Request& request) {
    if (snapshot.revision > latest_revision_ && !(snapshot.partial && snapshot.entries.empty())) {
      const LocalCopy::Entry entry = snapshot.entries.empty() ? nullptr : snapshot.entries[0].entry;
      needs_write_ = needs_write_ || !latest_ || !is_same_value(*latest_, entry);
      latest_ = entry;
      latest_revision_ = snapshot.revision;
    }
    needs_write_ = needs_write_ || has_failed_;
    if (!needs_write_ && !is_writing_) {
      context->finish(request, {});
      return false;
    }
    context->add_waiter(request, needs_write_ ? awaiting_next_write_ : awaiting_this_write_);
    return !std::exchange(is_writing_, true);
  }

  void write_all() {
    Outcome outcome;
    while (const auto entry = take_next(outcome)) {
      outcome = file_.save(*entry);
    }
  }

 private:
  // Reports the last write, and returns what to write next.
  std::optional<LocalCopy::Entry> take_next(const Outcome& last) {
    std::optional<LocalCopy::Entry> next;
    context->with_core([&](Core* core) {
      has_failed_ = !last.ok();
      if (has_failed_ && core != nullptr) {
        core->client.logger().warning("Cannot save a config: {}", last.detail);
      }
      context->finish_all(awaiting_this_write_, last);
      awaiting_this_write_.swap(awaiting_next_write_);
      is_writing_ = std::exchange(needs_write_, false);
      next = is_writing_ ? latest_ : std::nullopt;
    });
    return next;
  }

  const LocalCopy file_;
  std::optional<LocalCopy::Entry> latest_;  // The file has this, or soon will.
  std::int64_t latest_revision_ = 0;
  bool needs_write_ = false;
  bool is_writing_ = false;
  bool has_failed_ = false;
  Waiters awaiting_this_write_;
  Waiters awaiting_next_write_;
};

}  // namespace
}  // namespace covey::capi

covey_status covey_config_watch_cached(covey_client* client, const char* path, size_t path_size,
                                       int32_t flags, const char* file, size_t file_size,
                                       int64_t timeout_ms, covey_queue* queue, int64_t tag,
                                       covey_request** out_request) {
  return capi::with_target(queue, tag, out_request, [&](const capi::RequestTarget& target) {
    covey::recipes::ConfigWatchOptions options = capi::config_watch_options(flags);
    const auto context = capi::use(client);
    std::optional<std::string> chroot;
    context->with_core([&](capi::Core* core) {
      if (core != nullptr) {
        chroot = core->client.options().chroot;
      }
    });
    const std::string_view node = capi::view_of(path, path_size);
    const capi::LocalCopy copy(capi::view_of(file, file_size), chroot.value_or(""), node);
    const capi::LocalCopy::Loaded loaded = chroot ? copy.load() : capi::LocalCopy::Loaded{};
    if (!loaded.refusal.ok()) {
      context->start(RequestKind::wait, target, [&](capi::Core& /*core*/, capi::Request& request) {
        context->finish(request, {loaded.refusal});
      });
      return;
    }
    context->with_core([&](capi::Core* core) {
      if (core != nullptr && loaded.is_damaged) {
        core->client.logger().warning("Ignoring {}, which is damaged", copy.description());
      }
    });
    options.fallback = loaded.entry;
    capi::start_recipe_as(std::make_shared<capi::CachedConfig>(copy, loaded.entry), client,
                          timeout_ms, target, &Recipes::watch_config, node, options);
  });
}

covey_status covey_view_save(covey_view* view, const covey_snapshot* snapshot, covey_queue* queue,
                             int64_t tag, covey_request** out_request) {
  return capi::with_target(queue, tag, out_request, [&](const capi::RequestTarget& target) {
    const auto config = std::dynamic_pointer_cast<capi::CachedConfig>(capi::use(view));
    capi::require(config != nullptr, "the view has no local copy");
    capi::require(capi::required(snapshot).view == view, "the snapshot is of another view");
    bool needs_writer = false;
    config->context->start(RequestKind::end, target, [&](capi::Core&, capi::Request& request) {
      needs_writer = config->save(*snapshot, request);
    });
    if (needs_writer) {
      config->context->run_on_new_thread([config] { config->write_all(); });
    }
  });
}
