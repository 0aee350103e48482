#pragma once

#include <boost/unordered/unordered_flat_set.hpp>
#include <string>
#include <vector>

#include "core/base/hash.hpp"
#include "core/recipes/viewer.hpp"

namespace covey::recipes {

class ConfigViewer final : public Viewer {
 public:
  ConfigViewer(Jobs& jobs, std::string_view path, bool required, ViewListener listener)
      : Viewer(jobs, "config", path, std::move(listener)), required_(required) {}

 private:
  Task<Outcome> refresh() override;

  bool required_;
};

class LeaderViewer final : public Viewer {
 public:
  LeaderViewer(Jobs& jobs, std::string_view path, ViewListener listener)
      : Viewer(jobs, "election", path, std::move(listener)) {}

 private:
  Task<Outcome> refresh() override;
};

class ServiceViewer final : public Viewer {
 public:
  ServiceViewer(Jobs& jobs, std::string_view path, ViewListener listener)
      : Viewer(jobs, "service", path, std::move(listener)) {}

 private:
  Task<Outcome> refresh() override;
  void on_event(const client::WatchEvent& event) override;
  void take_instance(const std::string& path, Reply&& node);

  // The names of the instances that have been read, and have not changed since.
  boost::unordered_flat_set<std::string, BytesHash> watched_;
};

class SubtreeViewer final : public Viewer {
 public:
  SubtreeViewer(Jobs& jobs, std::string_view path, ViewListener listener)
      : Viewer(jobs, "subtree", path, std::move(listener)) {}

 private:
  Task<Outcome> refresh() override;
  void on_event(const client::WatchEvent& event) override;
  Task<Outcome> read_everything();
  // Adds the paths of their children to `children`, if it is given.
  Task<Outcome> read(const std::vector<std::string>& paths, std::vector<std::string>* children);
  Task<Outcome> list(const std::vector<std::string>& parents, std::vector<std::string>& children);

  bool complete_ = false;  // Every change since the last full read is in `touched_`.
  Paths touched_;
};

}  // namespace covey::recipes
