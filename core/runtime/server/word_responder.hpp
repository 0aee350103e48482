#pragma once

#include <map>
#include <optional>
#include <set>
#include <string>

#include "core/admin/server_info.hpp"
#include "core/runtime/server/admin_scheduler.hpp"
#include "core/runtime/server/loop.hpp"

namespace covey::runtime {

// Answers four-letter words. It produces a listing only as fast as the caller reads it.
class WordResponder {
 public:
  WordResponder(Loop& loop, AdminScheduler& scheduler, admin::ServerInfo& info)
      : loop_(loop), scheduler_(scheduler), info_(info) {}

  // Call it after Channels::perform().
  void perform(const server::Effects& effects);

 private:
  struct Caller {
    admin::Listing listing;
    net::asio::steady_timer stall_timer;
    bool has_step = false;  // A slice is about to be produced or sent.
  };

  void answer(ConnectionId id, const std::string& word);
  void produce(ConnectionId id);
  void send(ConnectionId id, const std::optional<std::string>& slice);

  Loop& loop_;
  AdminScheduler& scheduler_;
  admin::ServerInfo& info_;
  std::set<ConnectionId> unanswered_;
  std::map<ConnectionId, admin::Listing> waiting_;  // These wait for room among the callers.
  std::map<ConnectionId, Caller> callers_;          // Their listings are under way.
};

}  // namespace covey::runtime
