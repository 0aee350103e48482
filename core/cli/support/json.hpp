#pragma once

#include <cmath>
#include <concepts>
#include <initializer_list>
#include <optional>
#include <string>
#include <string_view>
#include <utility>

#include "core/base/bytes.hpp"
#include "core/base/text.hpp"
#include "core/cli/support/output.hpp"

namespace covey::cli {

// A JSON value on one line, for output. It is valid and safe on a terminal whatever goes in.
//
//   Json::object({{"path", path}, {"children", Json::array(names)}}).str()
class Json {
 public:
  using Field = std::pair<std::string_view, Json>;

  Json() = default;  // null
  // NOLINTBEGIN(*-explicit-constructor): a field's value is written as itself.
  template <typename Number>
    requires std::integral<Number> || std::floating_point<Number>
  Json(Number number) : text_(std::isfinite(number) ? text("{}", number) : "null") {}
  // Bytes that are not UTF-8 become U+FFFD; add_data() keeps them.
  template <std::convertible_to<std::string_view> String>
  Json(const String& string) : text_(quoted(string)) {}
  template <typename Value>
  Json(const std::optional<Value>& value) : Json(value ? Json(*value) : Json()) {}
  // NOLINTEND(*-explicit-constructor)

  static Json object(std::initializer_list<Field> fields = {});
  static Json array() { return written("[]"); }
  template <typename Range = std::initializer_list<Json>>
  static Json array(const Range& items) {
    Json all = array();
    for (const auto& item : items) {
      all.push(item);
    }
    return all;
  }

  Json& push(const Json& item);                        // To an array.
  Json& add(std::string_view key, const Json& value);  // To an object.
  // As "data" if it is null or UTF-8, and otherwise as "data_base64".
  Json& add_data(DataView data);

  [[nodiscard]] const std::string& str() const { return text_; }

 private:
  static std::string quoted(std::string_view string);
  static Json written(std::string_view json);
  Json& append(std::string_view member);

  std::string text_ = "null";
};

inline void print_json(const Json& json) {
  print(json.str());
  print("\n");
}

}  // namespace covey::cli
