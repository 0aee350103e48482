#pragma once

#include <concepts>
#include <initializer_list>
#include <optional>
#include <string>
#include <string_view>
#include <utility>

namespace covey::admin {

// One JSON value, kept as its text. It spares its users the compile time of a JSON library.
class Json {
 public:
  Json() = default;  // null

  // NOLINTBEGIN(google-explicit-constructor): values are written where JSON is wanted.
  Json(std::string_view string);  // Bytes that are not UTF-8 become U+FFFD.
  Json(const std::string& string) : Json(std::string_view(string)) {}
  Json(const char* string) : Json(std::string_view(string)) {}
  Json(bool flag) : text_(flag ? "true" : "false") {}
  Json(double number);
  Json(std::integral auto number) : text_(std::to_string(number)) {}
  template <typename Value>
  Json(const std::optional<Value>& value) : Json(value ? Json(*value) : Json()) {}
  // NOLINTEND(google-explicit-constructor)

  static Json object(std::initializer_list<std::pair<std::string_view, Json>> members = {});
  static Json array(std::initializer_list<Json> items = {});

  Json& add(std::string_view key, const Json& value);  // To an object that lacks the key.
  Json& push(const Json& item);                        // To an array.

  [[nodiscard]] const std::string& str() const { return text_; }

 private:
  Json& append(std::string_view entry);

  std::string text_ = "null";
};

}  // namespace covey::admin
