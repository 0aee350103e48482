#include "core/runtime/client/transport.hpp"

#include <algorithm>
#include <array>
#include <boost/asio/executor_work_guard.hpp>
#include <boost/asio/io_context.hpp>
#include <boost/asio/ip/tcp.hpp>
#include <boost/asio/post.hpp>
#include <boost/asio/steady_timer.hpp>
#include <string>
#include <utility>
#include <vector>

#include "core/base/limits.hpp"
#include "core/base/parse.hpp"
#include "core/base/text.hpp"
#include "core/net/certificates.hpp"
#include "core/net/resolver.hpp"
#include "core/os/socket.hpp"
#include "core/os/system.hpp"

namespace covey::runtime {
namespace {

namespace asio = boost::asio;
using asio::ip::tcp;
using boost::system::error_code;
using client::Client;

constexpr std::size_t kReadBytes = 64 * kKiB;
constexpr std::size_t kEncryptedBytesPerWrite = 256 * kKiB;

// Asio's timers stand still while the machine is suspended. This bounds how late they then are.
constexpr Duration kLongestSleep = std::chrono::seconds{1};

std::string describe(const error_code& error) {
  return error == asio::error::eof ? "it closed the connection" : lower_case(error.message());
}

// What a client's sockets share.
struct Hub {
  Hub(Transport::TakeTurn take, std::shared_ptr<const net::CertificateTls> security)
      : take_turn(std::move(take)), tls(std::move(security)) {}

  // A turn may be on any thread, and the resolver belongs to the loop.
  void resolve(const std::string& host, net::Resolver::Callback callback) {
    asio::post(io, [this, host, then = std::move(callback)] { resolver.resolve(host, then); });
  }

  void request_turn() {
    asio::post(io, [this] { take_turn([](Client&) {}); });
  }

  Transport::TakeTurn take_turn;
  std::shared_ptr<const net::CertificateTls> tls;
  asio::io_context io{1};
  net::Resolver resolver{io};
};

// One connection after another.
class Line {
 public:
  explicit Line(Hub& hub) : hub_(hub) {}

  void perform(const client::SocketEffects& effects) {
    if (effects.close == connection_) {
      hang_up();
    }
    if (effects.dial) {
      dial(*effects.dial);
    }
  }

  void write(Client& client) {
    if (!writable_) {
      return;
    }
    if (session_) {
      write_encrypted(client);
    } else {
      mark_sent(client, send(client.output(connection_)));
    }
  }

  void hang_up() {
    connection_ = {};
    writable_ = announced_ = false;
    doubt_.clear();
    session_.reset();
    close_socket();
  }

 private:
  // Makes a handler that runs during a turn, unless its connection has been given up by then.
  template <typename Step>
  struct InTurn {
    Line* line;
    ConnectionId connection;
    Step step;

    template <typename... Results>
    void operator()(Results... results) {
      const auto report = [&](Client& client) {
        if (line->connection_ == connection) {
          step(client, results...);
        }
      };
      line->hub_.take_turn(std::cref(report));
    }
  };
  template <typename Step>
  InTurn<Step> in_turn(Step step) {
    return {this, connection_, std::move(step)};
  }

  void write_encrypted(Client& client) {
    ByteQueue& encrypted = session_->output();
    encrypted.consume(send(encrypted.unread()));
    while (writable_ && session_->established() && !client.output(connection_).empty()) {
      const BytesView plain = client.output(connection_).substr(0, kEncryptedBytesPerWrite);
      try {
        session_->write(plain);
      } catch (const net::TlsError&) {
        writable_ = false;  // The connection falls silent, and is replaced.
        return;
      }
      mark_sent(client, plain.size());
      encrypted.consume(send(session_->output().unread()));
    }
  }

  std::size_t send(BytesView bytes) {
    if (bytes.empty()) {
      return 0;
    }
    error_code error;
    const std::size_t written = socket_.write_some(asio::buffer(bytes), error);
    if (written < bytes.size()) {
      writable_ = false;
      // Any other error is for the reader to report, after the replies that came before it.
      if (!error || error == asio::error::would_block) {
        socket_.async_wait(tcp::socket::wait_write,
                           in_turn([this](Client&, error_code) { writable_ = true; }));
      }
    }
    return written;
  }

  void mark_sent(Client& client, std::size_t bytes) {
    if (bytes > 0 && client.sent(connection_, bytes)) {
      hub_.request_turn();
    }
  }

  void dial(const client::Dial& dial) {
    hang_up();
    host_ = dial.address.host;
    connection_ = dial.connection;
    asio::post(hub_.io, in_turn([this](Client& client) {
                 client.set_dial_status(connection_, net::Resolver::kUnanswered);
               }));
    hub_.resolve(host_, in_turn([this, port = dial.address.port](
                                    Client& client, const net::Resolver::Answer& answer) {
                   take_answer(client, answer, port);
                 }));
  }

  using Endpoints = std::vector<tcp::endpoint>;

  void take_answer(Client& client, const net::Resolver::Answer& answer, std::uint16_t port) {
    if (answer.addresses.empty()) {
      fail(client, answer.problem);
      return;
    }
    if (!answer.problem.empty()) {
      doubt_ = text(" at its last known address ({})", answer.problem);
    }
    client.set_dial_status(connection_, doubt_.empty() ? "" : "no answer" + doubt_);
    Endpoints endpoints;
    for (const auto& address : answer.addresses) {
      endpoints.emplace_back(address, port);
    }
    // So that an address which swallows packets does not always use up the attempt.
    const auto first = static_cast<std::ptrdiff_t>(os::random_bits() % endpoints.size());
    std::ranges::rotate(endpoints, endpoints.begin() + first);
    connect(client, std::move(endpoints), {});
  }

  // Tries each endpoint in turn. `error` is why the previous one failed.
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
    fail(client, describe(error) + doubt_);
  }

  error_code open_socket(const tcp& protocol) {
    close_socket();
    const int descriptor = os::open_private_socket(protocol.family()).release();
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
    session_ = hub_.tls ? hub_.tls->dial(host_) : nullptr;
    if (session_) {
      client.set_dial_status(connection_, "TLS failed: it did not answer the handshake");
    }
    receive(client, {});  // Begins the handshake, if there is one.
  }

  // The client hears of a connection only once TLS is up, so it never blames a quorum for TLS.
  void announce(Client& client) {
    if (!announced_ && (!session_ || session_->established())) {
      announced_ = true;
      client.connected(connection_);
    }
  }

  void read() {
    socket_.async_read_some(asio::buffer(input_),
                            in_turn([this](Client& client, error_code error, std::size_t size) {
                              error ? lose(client, error) : receive(client, {input_.data(), size});
                            }));
  }

  void receive(Client& client, BytesView input) {
    try {
      if (session_) {
        session_->receive(input);
        for (BytesView plain; !(plain = session_->read(input_)).empty();) {
          announce(client);
          client.receive(connection_, plain);
        }
        if (session_->input_ended()) {
          lose(client, asio::error::eof);
          return;
        }
      } else if (!input.empty()) {
        client.receive(connection_, input);
      }
      announce(client);
      read();
    } catch (const net::TlsError& error) {
      send(session_->output().unread());  // The alert, so that the server's log says why too.
      fail(client, text("TLS failed: {}", error.what()));
    }
  }

  void lose(Client& client, const error_code& error) {
    if (!announced_) {
      fail(client, text("TLS failed: {} during the handshake", describe(error)));
      return;
    }
    client.disconnected(connection_, describe(error));
    hang_up();
  }

  void fail(Client& client, const std::string& cause) {
    client.connection_failed(connection_, cause);
    hang_up();
  }

  void close_socket() {
    if (socket_.is_open()) {
      os::close_private_socket(socket_.native_handle(), [this] { socket_ = tcp::socket(hub_.io); });
    }
  }

  Hub& hub_;
  std::string host_;
  std::string doubt_;  // Ends the failure of a dial whose addresses are not fresh.
  tcp::socket socket_{hub_.io};
  std::unique_ptr<net::TlsSession> session_;
  ConnectionId connection_{};
  bool writable_ = false;
  bool announced_ = false;
  std::array<char, kReadBytes> input_;
};

}  // namespace

class Transport::Loop {
 public:
  Loop(TakeTurn take_turn, std::shared_ptr<const net::CertificateTls> tls)
      : hub_(std::move(take_turn), std::move(tls)) {}

  Hub& hub() { return hub_; }

  void perform(const client::Effects& effects) {
    session_.perform(effects);
    scout_.perform(effects.probe);
    wake_by(effects.next_turn);
  }

  void write(Client& client) {
    session_.write(client);
    scout_.write(client);
  }

  void stop() {
    session_.hang_up();
    scout_.hang_up();
    hub_.io.stop();
  }

  // Most turns only push the next one further away. Waking early then is cheaper than re-arming.
  void wake_by(Instant due) {
    if (due >= alarm_) {
      return;
    }
    const Instant current = os::now();
    alarm_ = std::clamp(due, current, current + kLongestSleep);
    timer_.expires_after(alarm_ - current);
    timer_.async_wait([this](error_code rearmed) {
      if (!rearmed) {
        hub_.take_turn([this](Client&) { alarm_ = kNever; });
      }
    });
  }

 private:
  Hub hub_;
  asio::executor_work_guard<asio::io_context::executor_type> never_idle_{hub_.io.get_executor()};
  asio::steady_timer timer_{hub_.io};
  Instant alarm_ = kNever;
  Line session_{hub_};
  Line scout_{hub_};
};

Transport::Transport(TakeTurn take_turn) : take_turn_(std::move(take_turn)) {}

Transport::~Transport() = default;

void Transport::open(const std::vector<Endpoint>& servers,
                     std::shared_ptr<const net::CertificateTls> tls) {
  loop_ = std::make_unique<Loop>(take_turn_, std::move(tls));
  // Slow look-ups then overlap, and a later move to another server finds its addresses known.
  for (const Endpoint& server : servers) {
    loop_->hub().resolve(server.host, [](const net::Resolver::Answer&) {});
  }
}

void Transport::close() {
  const std::scoped_lock lock(closing_);
  loop_.reset();
}

void Transport::run_one(std::chrono::steady_clock::time_point deadline) {
  loop_->hub().io.run_one_until(deadline);
}

void Transport::request_turn() {
  const std::scoped_lock lock(closing_);
  if (loop_) {
    loop_->hub().request_turn();
  }
}

void Transport::perform(const client::Effects& effects) {
  loop_->perform(effects);
}

void Transport::wake_by(Instant due) {
  loop_->wake_by(due);
}

void Transport::write(client::Client& client) {
  loop_->write(client);
}

void Transport::stop() {
  loop_->stop();
}

}  // namespace covey::runtime
