#pragma once

#include <functional>
#include <optional>
#include <string_view>

#include "core/base/byte_queue.hpp"
#include "core/base/endpoint.hpp"
#include "core/net/certificates.hpp"
#include "core/net/dialler.hpp"

namespace covey::bench {

// A buffered connection to one server, with or without TLS. Every failure throws.
class Link {
 public:
  // `tls` may be null. `on_input` runs once after each read(), when input() may have grown.
  Link(net::asio::io_context& io, Endpoint server, net::Addresses addresses,
       const net::CertificateTls* tls, std::function<void()> on_input);

  // Replaces any earlier connection. Once connected, it calls flush() and read().
  void connect();
  void read();
  void flush();

  Bytes& output() { return output_.back(); }
  ByteQueue& input() { return input_; }

  // Throws an error that names the server.
  [[noreturn]] void fail(std::string_view cause) const;

 private:
  void receive(std::size_t size);
  void throw_if_lost(const net::ErrorCode& error) const;

  net::asio::io_context& io_;
  Endpoint server_;
  net::Addresses addresses_;
  const net::CertificateTls* tls_;
  std::function<void()> on_input_;
  std::optional<net::Dialler> dialler_;
  std::optional<net::Stream> stream_;
  Bytes buffer_;
  ByteQueue input_;
  ByteQueue output_;
  bool is_reading_ = false;
  bool is_awaiting_room_ = false;
};

}  // namespace covey::bench
