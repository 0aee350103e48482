#pragma once

// Sockets and addresses as the server wants them.

#include <boost/asio/ip/tcp.hpp>
#include <string>

#include "core/net/resolver.hpp"
#include "core/os/descriptor.hpp"
#include "core/runtime/server/loop.hpp"

namespace covey::runtime {

using asio::ip::tcp;

// Asio's own sockets would be inherited by a program that the host runs. Empty on failure.
os::Descriptor new_socket(const tcp& protocol);
// Ready for the loop: it never blocks, and sends without delay. Closed on failure.
tcp::socket adopt_socket(Loop& loop, os::Descriptor descriptor, const tcp& protocol);

// Closing a socket that has unread input resets it, and that can destroy a final reply on its way.
// This ends our side, and discards input until the other side ends or a few seconds pass.
void close_gently(tcp::socket socket);

std::string to_string(const tcp::endpoint& endpoint);

}  // namespace covey::runtime
