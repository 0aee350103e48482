#pragma once

#include <boost/asio/io_context.hpp>
#include <boost/asio/ip/tcp.hpp>
#include <functional>
#include <memory>
#include <string>
#include <string_view>

#include "core/client/options.hpp"
#include "core/runtime/tls/certificates.hpp"
#include "core/wire/stream.hpp"

namespace covey::bench {

// Frames to and from one server, with or without TLS. Whatever goes wrong throws.
class Link {
 public:
  // `tls` may be null. `on_input` runs after each listen(), once more of input() may be there.
  Link(boost::asio::io_context& context, client::Endpoint server,
       const runtime::CertificateTls* tls, std::function<void()> on_input);

  // Ends any earlier connection. Then it sends output() and listens.
  void connect();
  void listen();
  void flush();

  Bytes& output() { return output_.back(); }
  wire::ByteQueue& input() { return input_; }

  [[noreturn]] void fail(std::string_view cause) const;

 private:
  void receive(BytesView bytes);
  void send(wire::ByteQueue& bytes);
  [[noreturn]] void fail(const boost::system::error_code& error) const;

  client::Endpoint server_;
  const runtime::CertificateTls* tls_;
  std::function<void()> on_input_;
  boost::asio::ip::tcp::resolver::results_type endpoints_;
  boost::asio::ip::tcp::socket socket_;
  std::unique_ptr<runtime::TlsSession> session_;
  Bytes arrived_;
  wire::ByteQueue input_;
  wire::ByteQueue output_;
  bool listening_ = false;
  bool awaiting_room_ = false;
};

}  // namespace covey::bench
