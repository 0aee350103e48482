#pragma once

// The four-letter words. Other people's tools parse the responses, so they have ZooKeeper's format.

#include <string>
#include <string_view>
#include <variant>

#include "core/admin/server_info.hpp"

namespace covey::admin {

using WordResponse = std::variant<std::string, Listing>;

// Returns "" for a word that ZooKeeper does not know either.
WordResponse answer_four_letter_word(std::string_view word, ServerInfo& info);

}  // namespace covey::admin
