#pragma once

#include <cstdint>
#include <string>

#include "core/recipes/claim.hpp"
#include "core/recipes/job.hpp"

namespace covey::recipes {

// A lock or a leader's term: a place in a queue, which is held once no rival is ahead of it.
class Hold : public Job {
 public:
  Hold(Jobs& jobs, std::string_view kind, std::string_view path, Role role, BytesView name,
       OnOutcome lost, std::int32_t permits = 0);

  [[nodiscard]] Outcome check() const;
  client::CallId submit_fenced(const client::Operation& request, client::CallOptions options,
                               client::Completion done);

 protected:
  // Returns when claim() is held, or the job has stopped.
  virtual Task<> acquire();
  Task<> await_first_in_line(Claim& claim);
  Claim& claim() { return claim_; }

 private:
  Task<> run() final;
  Task<> await_release_or_loss();
  [[nodiscard]] bool owner_session_is_live() const;
  void watch_node();
  void on_event(const client::WatchEvent& event) final;
  void on_session() final;
  [[nodiscard]] Outcome close_outcome() const final { return loss_; }
  [[nodiscard]] std::string_view timeout_hint() const final;
  void mark_lost(std::string_view why);

  Claim claim_;
  OnOutcome on_lost_;
  std::string granted_node_;  // Empty until it is granted.
  bool watching_node_ = false;
  Outcome loss_;
};

// Curator's: one of `permits` leases, with a lock that lets one waiter at a time among them.
class Semaphore final : public Hold {
 public:
  Semaphore(Jobs& jobs, std::string_view path, std::int32_t permits, BytesView name,
            OnOutcome lost);

 private:
  Task<> acquire() override;
  // It fails the job if an earlier lease was taken with another number of permits.
  [[nodiscard]] bool has_permit(const Reply& leases);

  std::int32_t permits_;
  Claim mutex_;
};

}  // namespace covey::recipes
