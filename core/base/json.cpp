#include "core/base/json.hpp"

#include <boost/json/serialize.hpp>
#include <cmath>
#include <cstdint>
#include <utility>

#include "core/base/characters.hpp"
#include "core/base/crypto.hpp"
#include "core/base/text.hpp"

namespace covey {
namespace {

// Boost.JSON would write 2.5 as 2.5E0 and 5.0 as 5E0, which ZooKeeper's tools do not expect. So
// this function visits the containers itself, and has fmt write the floating-point numbers.
void append_json(const Json& value, std::string& out) {
  const char* separator = "";
  if (const JsonObject* object = value.if_object()) {
    out += '{';
    for (const auto& member : *object) {
      out.append(std::exchange(separator, ",")).append(boost::json::serialize(member.key())) += ':';
      append_json(member.value(), out);
    }
    out += '}';
  } else if (const JsonArray* array = value.if_array()) {
    out += '[';
    for (const Json& element : *array) {
      append_json(element, out += std::exchange(separator, ","));
    }
    out += ']';
  } else if (const double* number = value.if_double()) {
    out += std::isfinite(*number) ? text("{}", *number) : "null";
  } else {
    out += boost::json::serialize(value);
  }
}

}  // namespace

std::string json_text(const Json& value) {
  std::string unescaped;
  append_json(value, unescaped);
  // Boost.JSON does not escape invalid UTF-8, or the control characters from DEL upwards.
  // A response can have megabytes and clients wait for it, so the rest is copied in whole runs.
  std::string escaped;
  const char* run = unescaped.c_str();
  for_each_character(unescaped, [&](char32_t code, BytesView bytes) {
    if (code == kNotUtf8 || is_control(code)) {
      escaped.append(std::exchange(run, bytes.end()), bytes.begin());
      escaped += code == kNotUtf8 ? "\\ufffd" : text("\\u{:04x}", std::uint32_t{code});
    }
  });
  return std::move(escaped) + run;
}

void add_data(JsonObject& object, DataView data) {
  bool is_utf8 = true;
  for_each_character(data.value_or(""),
                     [&is_utf8](char32_t code, BytesView) { is_utf8 &= code != kNotUtf8; });
  object[is_utf8 ? "data" : "data_base64"] = is_utf8 ? json_or_null(data) : Json(base64(*data));
}

}  // namespace covey
