#pragma once

#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "core/client/client.hpp"
#include "core/recipes/recipes.hpp"
#include "tests/sim/world/process.hpp"

namespace covey::sim {

// A result that is yet to come. Copies share the result, and any copy can be passed as the callback
// that supplies it.
template <typename Result>
class Pending {
 public:
  void operator()(const Result& result) const { *result_ = result; }

  [[nodiscard]] bool ready() const { return result_->has_value(); }
  const Result& operator*() const { return result_->value(); }
  const Result* operator->() const { return &**this; }

 private:
  std::shared_ptr<std::optional<Result>> result_ = std::make_shared<std::optional<Result>>();
};

// Drives a real Client and its Recipes as the runtime does.
class ClientProcess final : public Process {
 public:
  // Options::servers is filled in from `servers`.
  ClientProcess(std::string name, client::Options options, std::vector<Host*> servers,
                ProcessContext context, Random random);
  ~ClientProcess() override;

  [[nodiscard]] bool running() const override { return client_ != nullptr; }

  // Their non-const methods may be called only inside in_turn() or a callback.
  client::Client& client();
  recipes::Recipes& recipes();

  // Takes a turn now, and runs `calls` in it. Do not call this from a callback, or while paused.
  void in_turn(const std::function<void()>& calls);
  Pending<client::Reply> submit(const client::Operation& request,
                                const client::CallOptions& options = {});

  [[nodiscard]] const client::Session& session() { return client().session(); }
  [[nodiscard]] bool connected() { return session().state == client::State::connected; }
  // Returns the client's connection, so that a test can break it, or null if there is none.
  [[nodiscard]] Socket* socket() const { return socket_; }

  // Begins Client::close().
  void close();
  // Returns the session's id if a leader has promised that it is alive now, and otherwise zero.
  // Without extensions there is no such promise, because a server answers pings that no leader has
  // seen.
  [[nodiscard]] SessionId trusted_session() const;
  // After this no callback runs, and the session is left to expire.
  void kill();

  bool accept(Socket& /*socket*/) override { return false; }

 private:
  void turn() override;
  void report_events();
  void perform(const client::Effects& effects);
  void drop_socket();

  std::vector<Host*> servers_;
  std::unique_ptr<client::Client> client_;
  std::unique_ptr<recipes::Recipes> recipes_;
  ConnectionId connection_{};
  Socket* socket_ = nullptr;
  bool dialling_ = false;
  bool closing_ = false;
};

}  // namespace covey::sim
