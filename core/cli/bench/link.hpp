#pragma once

#include <boost/asio/io_context.hpp>
#include <boost/asio/ip/tcp.hpp>
#include <functional>
#include <memory>
#include <string>
#include <string_view>

#include "core/base/byte_queue.hpp"
#include "core/client/options.hpp"
#include "core/net/certificates.hpp"

namespace covey::bench {

// Frames to and from one server, with or without TLS. Whatever goes wrong throws.
class Link {
 public:
  // `tls` may be null. `on_input` runs after each listen(), once more of input() may be there.
  Link(boost::asio::io_context& context, Endpoint server, const net::CertificateTls* tls,
       std::function<void()> on_input);

  // Ends any earlier connection. Then it sends output() and listens.
  void connect();
  void listen();
  void flush();

  Bytes& output() { return output_.back(); }
  ByteQueue& input() { return input_; }

  [[noreturn]] void fail(std::string_view cause) const;

 private:
  void receive(BytesView bytes);
  void send(ByteQueue& bytes);
  [[noreturn]] void fail(const boost::system::error_code& error) const;

  Endpoint server_;
  const net::CertificateTls* tls_;
  std::function<void()> on_input_;
  boost::asio::ip::tcp::resolver::results_type endpoints_;
  boost::asio::ip::tcp::socket socket_;
  std::unique_ptr<net::TlsSession> session_;
  Bytes arrived_;
  ByteQueue input_;
  ByteQueue output_;
  bool listening_ = false;
  bool awaiting_room_ = false;
};

}  // namespace covey::bench
