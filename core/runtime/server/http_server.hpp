#pragma once

#include <deque>
#include <list>
#include <memory>
#include <optional>
#include <string>

#include "core/admin/http_router.hpp"
#include "core/net/listener.hpp"

namespace covey::runtime {

// Serves an admin::HttpRouter. It answers one request at a time, between the replica's turns. It
// pauses after each, so that all callers together get only a small share of the loop.
class HttpServer {
 public:
  // Opens the ports that the settings ask for. `by_default` opens the admin port unless the
  // settings turn it off. Throws std::system_error if a port whose number was given cannot be
  // bound.
  HttpServer(net::EventLoop& loop, const config::Http& settings, admin::ServerInfo& info,
             bool by_default);
  ~HttpServer();

  HttpServer(const HttpServer&) = delete;
  HttpServer& operator=(const HttpServer&) = delete;

  // Returns zero if the admin port is not open.
  [[nodiscard]] std::uint16_t admin_port() const {
    return admin_listener_ ? admin_listener_->port() : 0;
  }

 private:
  class Connection;
  struct Port;

  void listen(std::optional<net::Listener>& listener, const Port& port);
  void accept(net::tcp::socket socket, admin::ListenerKind kind);
  void schedule_work();
  void work();
  void keep_sampling();

  net::EventLoop& loop_;
  admin::HttpRouter router_;
  std::list<std::shared_ptr<Connection>> connections_;  // The longest idle is first.
  std::deque<std::shared_ptr<Connection>> waiting_;
  bool is_work_due_ = false;
  net::asio::steady_timer pause_timer_{loop_.io()};
  std::optional<net::Listener> admin_listener_;
  std::optional<net::Listener> metrics_listener_;
};

}  // namespace covey::runtime
