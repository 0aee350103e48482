#pragma once

#include <cstdint>
#include <string>
#include <string_view>

#include "core/base/bytes.hpp"
#include "core/base/json.hpp"
#include "core/base/time.hpp"

namespace covey::cli {

// These functions write results to standard output, and throw if that fails.
void print(BytesView bytes);
void print_line(std::string_view line);  // On a terminal, the line goes through one_line().
void print_data(BytesView data);         // On a terminal, control characters are escaped.
void print_json(const Json& value);      // The value takes one line.
// Prints `json` if the user gave --json, and otherwise `line`.
void print_result(bool as_json, const Json& json, std::string_view line);
void flush_output();

// Writes a message for people, of one or more lines, to standard error.
void print_note(std::string_view note);

// Replaces control characters and invalid UTF-8 with \xNN.
std::string one_line(BytesView untrusted);

std::string size_text(std::uint64_t bytes);  // "512 B", "1.5 MiB"
std::string time_text(WallTime time);        // "2027-01-31T09:30:00.000Z"

}  // namespace covey::cli
