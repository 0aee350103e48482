#include "core/runtime/client/transport.hpp"

#include <algorithm>
#include <array>
#include <boost/asio/executor_work_guard.hpp>
#include <boost/asio/io_context.hpp>
#include <boost/asio/ip/tcp.hpp>
#include <boost/asio/post.hpp>
#include <boost/asio/steady_timer.hpp>
#include <string>
#include <system_error>
#include <utility>
#include <vector>

#include "core/base/limits.hpp"
#include "core/base/parse.hpp"
#include "core/runtime/client/host_process.hpp"
#include "core/runtime/system.hpp"

namespace covey::runtime {
namespace {

namespace asio = boost::asio;
using asio::ip::tcp;
using boost::system::error_code;
using client::Client;

constexpr std::size_t kReadBytes = 64 * kKiB;

// Asio's timers stand still while the machine is suspended. This bounds how late they then are.
constexpr Duration kLongestSleep = std::chrono::seconds{1};

std::string describe(const error_code& error) {
  return error == asio::error::eof ? "it closed the connection" : lower_case(error.message());
}

}  // namespace

class Transport::Loop : public std::enable_shared_from_this<Loop> {
 public:
  explicit Loop(TakeTurn take_turn) : take_turn_(std::move(take_turn)) {}

  void run_one(std::chrono::steady_clock::time_point deadline) { io_.run_one_until(deadline); }

  void request_turn() {
    asio::post(io_, [this] { take_turn_([](Client&) {}); });
  }

  void perform(const client::Effects& effects) {
    if (effects.close == connection_) {
      hang_up();
    }
    if (effects.dial) {
      dial(*effects.dial);
    }
    wake_by(effects.next_turn);
  }

  void write(Client& client) {
    const BytesView output = client.output(connection_);
    if (output.empty() || !writable_) {
      return;
    }
    error_code error;
    const std::size_t written = socket_.write_some(asio::buffer(output), error);
    if (client.sent(connection_, written)) {
      request_turn();
    }
    if (written < output.size()) {
      writable_ = false;
      // Any other error is for the reader to report, after the replies that came before it.
      if (!error || error == asio::error::would_block) {
        socket_.async_wait(tcp::socket::wait_write,
                           in_turn([this](Client&, error_code) { writable_ = true; }));
      }
    }
  }

  void stop() {
    hang_up();
    io_.stop();
  }

 private:
  // Makes a handler that runs during a turn, unless its connection has been given up by then.
  template <typename Step>
  struct InTurn {
    Loop* loop;
    ConnectionId connection;
    Step step;

    template <typename... Results>
    void operator()(Results... results) {
      const auto report = [&](Client& client) {
        if (loop->connection_ == connection) {
          step(client, results...);
        }
      };
      loop->take_turn_(std::cref(report));
    }
  };
  template <typename Step>
  InTurn<Step> in_turn(Step step) {
    return {this, connection_, std::move(step)};
  }

  void dial(const client::Dial& dial) {
    hang_up();
    connection_ = dial.connection;
    error_code is_name;
    const auto address = asio::ip::make_address(dial.address.host, is_name);
    if (is_name) {
      look_up(dial.address);
    } else {
      asio::post(io_, in_turn([this, only = tcp::endpoint(address, dial.address.port)](
                                  Client& client) { connect(client, {only}, {}); }));
    }
  }

  // A lookup cannot be cancelled, so each has a thread that nobody waits for. On Asio's one
  // resolver thread, a slow name would hold up the other servers' names, and closing.
  void look_up(const client::Address& address) {
    const auto found = in_turn([this](Client& client, const Endpoints& endpoints,
                                      error_code error) { connect(client, endpoints, error); });
    auto lookup = [address, found, weak = weak_from_this()] {
      error_code error;
      const Endpoints endpoints = resolve(address, error);
      if (const auto self = weak.lock()) {
        asio::post(self->io_,
                   [handler = found, endpoints, error]() mutable { handler(endpoints, error); });
      }
    };
    try {
      start_quiet_thread(std::move(lookup)).detach();
    } catch (const std::system_error& no_thread) {
      const error_code error(no_thread.code().value(), boost::system::generic_category());
      asio::post(io_, in_turn([this, error](Client& client) { lose(client, error); }));
    }
  }

  using Endpoints = std::vector<tcp::endpoint>;

  static Endpoints resolve(const client::Address& address, error_code& error) {
    asio::io_context unused;
    const auto entries = tcp::resolver(unused).resolve(address.host, std::to_string(address.port),
                                                       tcp::resolver::numeric_service, error);
    Endpoints endpoints(entries.begin(), entries.end());
    if (!endpoints.empty()) {
      // So that an address which swallows packets does not always use up the attempt.
      const auto first = static_cast<std::ptrdiff_t>(random_bits() % endpoints.size());
      std::ranges::rotate(endpoints, endpoints.begin() + first);
    }
    return endpoints;
  }

  // Tries each endpoint in turn. `error` is why the previous one, or the lookup, failed.
  void connect(Client& client, Endpoints endpoints, error_code error) {
    while (!endpoints.empty()) {
      const tcp::endpoint endpoint = endpoints.back();
      endpoints.pop_back();
      error = open_socket(endpoint.protocol());
      if (!error) {
        socket_.async_connect(endpoint, in_turn([this, endpoints](Client& same, error_code failed) {
                                failed ? connect(same, endpoints, failed) : begin(same);
                              }));
        return;
      }
    }
    lose(client, error ? error : asio::error::host_not_found);
  }

  error_code open_socket(const tcp& protocol) {
    close_socket();
    const int descriptor = open_private_socket(protocol.family());
    if (descriptor < 0) {
      return {errno, boost::system::system_category()};
    }
    socket_.assign(protocol, descriptor);
    socket_.non_blocking(true);
    socket_.set_option(tcp::no_delay(true));
    return {};
  }

  void begin(Client& client) {
    writable_ = true;
    client.connected(connection_);
    read();
  }

  void read() {
    socket_.async_read_some(asio::buffer(input_),
                            in_turn([this](Client& client, error_code error, std::size_t size) {
                              if (error) {
                                lose(client, error);
                                return;
                              }
                              client.receive(connection_, {input_.data(), size});
                              read();
                            }));
  }

  void lose(Client& client, const error_code& error) {
    client.disconnected(connection_, describe(error));
    hang_up();
  }

  void hang_up() {
    connection_ = {};
    writable_ = false;
    close_socket();
  }

  void close_socket() {
    if (socket_.is_open()) {
      close_private_socket(socket_.native_handle(), [this] { socket_ = tcp::socket(io_); });
    }
  }

  // Most turns only push the next one further away. Waking early then is cheaper than re-arming.
  void wake_by(Instant due) {
    if (due >= alarm_) {
      return;
    }
    const Instant current = now();
    alarm_ = std::clamp(due, current, current + kLongestSleep);
    timer_.expires_after(alarm_ - current);
    timer_.async_wait([this](error_code rearmed) {
      if (!rearmed) {
        take_turn_([this](Client&) { alarm_ = kNever; });
      }
    });
  }

  TakeTurn take_turn_;
  asio::io_context io_{1};
  asio::executor_work_guard<asio::io_context::executor_type> never_idle_{io_.get_executor()};
  asio::steady_timer timer_{io_};
  Instant alarm_ = kNever;

  tcp::socket socket_{io_};
  ConnectionId connection_{};
  bool writable_ = false;
  std::array<char, kReadBytes> input_;
};

Transport::Transport(TakeTurn take_turn) : loop_(std::make_shared<Loop>(std::move(take_turn))) {}

Transport::~Transport() = default;

void Transport::run_one(std::chrono::steady_clock::time_point deadline) {
  loop_->run_one(deadline);
}

void Transport::request_turn() {
  loop_->request_turn();
}

void Transport::perform(const client::Effects& effects) {
  loop_->perform(effects);
}

void Transport::write(client::Client& client) {
  loop_->write(client);
}

void Transport::stop() {
  loop_->stop();
}

}  // namespace covey::runtime
