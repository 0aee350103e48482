#pragma once

// The recipes that write what views read.

#include <cstdint>
#include <string>

#include "core/recipes/job.hpp"

namespace covey::recipes {

// Keeps an ephemeral node in place, whichever session is current.
class Registration final : public Job {
 public:
  Registration(Jobs& jobs, std::string_view path, Bytes record)
      : Job(jobs, "registration", path), record_(std::move(record)) {}

 private:
  enum class NodeState : std::uint8_t { missing, ours, other_session, unknown };

  Task<> run() override;
  void on_event(const client::WatchEvent& /*event*/) override { state_ = NodeState::unknown; }
  Task<Outcome> create();
  Task<Outcome> read_owner();
  Task<> remove();

  Bytes record_;
  SessionId session_{};
  NodeState state_ = NodeState::missing;
};

// Writes one value.
class ConfigWrite final : public Job {
 public:
  ConfigWrite(Jobs& jobs, std::string_view path, BytesView json, std::int64_t expected)
      : Job(jobs, "config", path), json_(json), expected_(expected) {}

 private:
  Task<> run() override;
  Task<Reply> write();

  Bytes json_;
  std::int64_t expected_;
  SessionId session_{};
};

}  // namespace covey::recipes
