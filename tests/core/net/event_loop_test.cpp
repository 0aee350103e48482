#include "core/net/event_loop.hpp"

#include <gtest/gtest.h>

namespace covey::net {
namespace {

class TurnRunner : public EventLoop {
 public:
  using EventLoop::EventLoop;
  using EventLoop::run_turns;
};

TEST(EventLoop, HandlersThatAreAlwaysReadyCannotKeepATurnFromEnding) {
  TurnRunner loop{Logger{}};
  int handlers = 0;
  std::function<void()> handler = [&] {
    loop.request_turn();
    if (++handlers < 2000) {
      asio::post(loop.io(), handler);
    }
  };
  asio::post(loop.io(), handler);
  int turns = 0;
  loop.run_turns([] {},
                 [&] {
                   ++turns;
                   EXPECT_EQ(loop.has_run_all_handlers(), handlers == 2000);
                   if (handlers == 2000) {
                     loop.stop();
                   }
                   return kNever;
                 });
  EXPECT_EQ(turns, 4);
}

}  // namespace
}  // namespace covey::net
