#pragma once

// The parts of Asio that every user of core/net needs. Asio is slow to compile, so only the drivers
// include the headers that include this one.

#include <boost/asio/io_context.hpp>
#include <boost/asio/ip/tcp.hpp>
#include <boost/asio/post.hpp>
#include <boost/asio/steady_timer.hpp>
#include <vector>

namespace covey::net {

namespace asio = boost::asio;
using asio::ip::tcp;
using ErrorCode = boost::system::error_code;
using Addresses = std::vector<asio::ip::address>;

}  // namespace covey::net
