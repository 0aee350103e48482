#pragma once

// The four-letter words. Other people's tools parse the responses, so they have ZooKeeper's format.

#include <string>
#include <string_view>

#include "core/admin/server_info.hpp"

namespace covey::admin {

// Returns "" for a word that ZooKeeper does not know either.
std::string answer_four_letter_word(std::string_view word, ServerInfo& info);

}  // namespace covey::admin
