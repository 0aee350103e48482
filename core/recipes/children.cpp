#include "core/recipes/children.hpp"

#include <memory>
#include <utility>

#include "core/protocol/path.hpp"
#include "core/recipes/names.hpp"

namespace covey::recipes {

void ChildrenViewer::take_node(const std::string& path, Reply&& node) {
  if (path != this->path()) {
    take_child(path, std::move(node));
  }
}

Task<Outcome> ChildrenViewer::refresh_with_watches() {
  Paths unread = std::exchange(touched_, {});
  Outcome outcome;
  if (!std::exchange(listed_, true) || view() == nullptr || view()->stale) {
    unread.clear();
    outcome = co_await list(unread);
  }
  if (outcome.ok()) {
    outcome = co_await read(unread);
  }
  listed_ = listed_ && outcome.ok();
  co_return outcome;
}

void ChildrenViewer::on_watch_event(const client::WatchEvent& event) {
  if (event.path == path()) {
    listed_ = false;
  } else {
    watched_.erase(std::string(protocol::name_of(event.path)));
    touched_.emplace(event.path);
  }
}

Task<Outcome> ChildrenViewer::list(Paths& unread) {
  const Reply listing = co_await read_and_watch(op::GetChildren{path()}, path());
  if (!listing.ok() && listing.status != Status::no_node) {
    co_return Outcome(listing);
  }
  const boost::unordered_flat_set<std::string_view, BytesHash> names(listing.names.begin(),
                                                                     listing.names.end());
  drop_unless(
      [&names](std::string_view known) { return names.contains(protocol::name_of(known)); });
  for (const std::string& name : listing.names) {
    if (!watched_.contains(name)) {
      unread.insert(join(path(), name));
    }
  }
  co_return Outcome();
}

Task<Outcome> ChildrenViewer::read(const Paths& children) {
  const std::vector<std::string> paths(children.begin(), children.end());
  PipelinedReads<op::GetData> reads(*this, paths, true);
  for (const std::string& child : paths) {
    Reply node = co_await reads.next();
    if (!node.ok() && !affects_only_this_node(node)) {
      co_return Outcome(node);
    }
    drop(child);
    if (node.ok()) {
      watched_.emplace(protocol::name_of(child));
      take_child(child, std::move(node));
    } else if (node.status == Status::no_auth) {
      report_unusable(child, node);
    }
  }
  co_return Outcome();
}

RecipeId Recipes::watch_children(std::string_view path, StartOptions start, ViewListener listener) {
  return jobs_->launch(
      std::make_shared<ChildrenViewer>(*jobs_, "children of", path, std::move(listener)),
      std::move(start));
}

}  // namespace covey::recipes
