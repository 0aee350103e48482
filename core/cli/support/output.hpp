#pragma once

#include <cstdint>
#include <string>
#include <string_view>

#include "core/base/bytes.hpp"
#include "core/base/time.hpp"

namespace covey::cli {

// Results, on standard output. These throw if it cannot be written.
void print(BytesView bytes);
void print_line(std::string_view line);  // Through one_line() if that is a terminal.
void print_data(BytesView data);         // Exact, unless a terminal would act on it.
void flush_output();

// A line or more for people, on standard error.
void print_note(std::string_view note);

// Control characters and stray bytes become \xNN.
std::string one_line(BytesView untrusted);

std::string size_text(std::uint64_t bytes);  // "512 B", "1.5 MiB"
std::string time_text(WallTime time);        // "2027-01-31T09:30:00.000Z"

}  // namespace covey::cli
