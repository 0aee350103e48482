#pragma once

#include <deque>
#include <list>
#include <memory>
#include <optional>
#include <string>

#include "core/admin/http_router.hpp"
#include "core/runtime/server/listener.hpp"

namespace covey::runtime {

// Carries an admin::Site over HTTP. It answers one request at a time, between the replica's turns,
// and rests after each, so that callers together get only a small share of the loop.
class HttpServer {
 public:
  // Opens the ports that the settings ask for, and `by_default` the admin port too. Throws
  // std::system_error if a port whose number was given cannot be bound.
  HttpServer(Loop& loop, net::Resolver& resolver, config::Http& settings,
             admin::ServerInfo& subject, bool by_default);
  ~HttpServer();

  HttpServer(const HttpServer&) = delete;
  HttpServer& operator=(const HttpServer&) = delete;

 private:
  class Connection;
  struct Port;

  void listen(std::optional<Listener>& listener, const Port& port);
  void admit(tcp::socket socket, admin::ListenerKind kind);
  void schedule_work();
  void work();
  void keep_sampling();

  Loop& loop_;
  net::Resolver& resolver_;
  admin::HttpRouter site_;
  std::list<std::shared_ptr<Connection>> connections_;  // The one idle for longest is first.
  std::deque<std::shared_ptr<Connection>> waiting_;
  bool is_work_due_ = false;
  asio::steady_timer pause_timer_{loop_.io()};
  asio::steady_timer sample_timer_{loop_.io()};
  std::optional<Listener> admin_listener_;
  std::optional<Listener> metrics_listener_;
};

}  // namespace covey::runtime
