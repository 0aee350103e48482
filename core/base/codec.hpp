#pragma once

// ZooKeeper's Jute encoding, which Covey's files and peer messages use too. Numbers are big-endian,
// and a 32-bit count precedes bytes and lists. A struct is its fields in order, so its declaration
// is its format. A variant is one byte for the alternative's index, and then that alternative.

#include <algorithm>
#include <array>
#include <boost/endian/conversion.hpp>
#include <boost/mp11/algorithm.hpp>
#include <boost/pfr/core.hpp>
#include <concepts>
#include <cstdint>
#include <cstring>
#include <optional>
#include <type_traits>
#include <utility>
#include <variant>
#include <vector>

#include "core/base/bytes.hpp"
#include "core/base/ids.hpp"

namespace covey {

// A type that is encoded as its T::Format, so that the type itself can change freely.
template <typename T>
concept HasFormat = requires { typename T::Format; };

template <typename T>
concept EncodedAsFields = std::is_class_v<T> && std::is_aggregate_v<T> && !HasFormat<T>;

// A field that takes no bytes, and marks where an earlier release's record ends. If the input ends
// there, the later fields keep their defaults. Such a record must be the last in its frame.
struct MayEnd {
  bool operator==(const MayEnd&) const = default;
};

// Gathers small fields on the stack, because each append to a string is a call into the library.
class Packer {
 public:
  explicit Packer(Bytes& out) : out_(out) {}

  template <std::integral Number>
  void put(Number number) {
    if constexpr (sizeof number > 1) {
      boost::endian::native_to_big_inplace(number);
    }
    put_raw({reinterpret_cast<const char*>(&number), sizeof number});
  }
  template <typename Enum>
    requires std::is_enum_v<Enum>
  void put(Enum value) {
    put(raw(value));
  }
  void put(BytesView bytes) {
    put(static_cast<std::int32_t>(bytes.size()));
    put_raw(bytes);
  }
  void put(const Bytes& bytes) { put(BytesView{bytes}); }
  void put(const DataView& data) {
    if (data) {
      put(*data);
    } else {
      put(std::int32_t{-1});
    }
  }
  template <typename Element>
  void put(const std::vector<Element>& elements) {
    put(static_cast<std::int32_t>(elements.size()));
    for (const Element& element : elements) {
      put(element);
    }
  }
  template <typename... Alternatives>
  void put(const std::variant<Alternatives...>& value) {
    put(static_cast<std::uint8_t>(value.index()));
    std::visit([this](const auto& alternative) { this->put(alternative); }, value);
  }
  template <EncodedAsFields Struct>
  void put(const Struct& record) {
    boost::pfr::for_each_field(record, [this](const auto& field) { this->put(field); });
  }
  template <HasFormat Value>
  void put(const Value& value) {
    put(value.to_format());
  }

  // Values are sure to be in the output only after this call.
  void flush() { out_.append(gathered_.data(), std::exchange(size_, 0)); }

 private:
  void put_raw(BytesView bytes) {
    if (bytes.size() <= gathered_.size() - size_) {
      std::char_traits<char>::copy(gathered_.data() + size_, bytes.data(), bytes.size());
      size_ += bytes.size();
    } else {
      flush();
      out_.append(bytes);
    }
  }

  Bytes& out_;
  std::size_t size_ = 0;
  std::array<char, 256> gathered_;
};

// Appends to a buffer that the caller owns.
class Writer {
 public:
  explicit Writer(Bytes& out) : out_(out) {}

  template <typename... Values>
  void write(const Values&... values) {
    Packer packer(out_);
    (packer.put(values), ...);
    packer.flush();
  }

  void write_raw(BytesView bytes) { out_.append(bytes); }

  // Begins a frame: all that is written from here until end_frame() is preceded by its length.
  template <typename... Values>
  [[nodiscard]] std::size_t begin_frame(const Values&... values) {
    const std::size_t start = out_.size() + sizeof(std::int32_t);
    write(std::int32_t{0}, values...);
    return start;
  }
  void end_frame(std::size_t start) {
    const auto size = boost::endian::native_to_big(static_cast<std::int32_t>(out_.size() - start));
    std::memcpy(&out_[start - sizeof size], &size, sizeof size);
  }

  template <typename... Values>
  void write_frame(const Values&... values) {
    end_frame(begin_frame(values...));
  }

 private:
  Bytes& out_;
};

// Decodes values from its input, into which any returned views point. After truncated or malformed
// input, ok() is false and every value reads as zero, so a caller checks once, at the end. Null
// strings and lists read as empty. Only DataView keeps the difference.
class Reader {
 public:
  explicit Reader(BytesView input) : rest_(input) {}

  template <typename Value>
  Value read() {
    Value value{};
    get(value);
    return value;
  }

  [[nodiscard]] bool ok() const { return ok_; }
  [[nodiscard]] bool at_end() const { return rest_.empty(); }
  [[nodiscard]] BytesView rest() const { return rest_; }

  void fail() {
    ok_ = false;
    rest_ = {};
  }

 private:
  template <std::integral Number>
  void get(Number& number) {
    if (rest_.size() < sizeof number) {
      fail();
      return;
    }
    std::memcpy(&number, rest_.data(), sizeof number);
    boost::endian::big_to_native_inplace(number);
    rest_.remove_prefix(sizeof number);
  }
  void get(bool& flag) { flag = read<std::uint8_t>() != 0; }
  template <typename Enum>
    requires std::is_enum_v<Enum>
  void get(Enum& value) {
    value = static_cast<Enum>(read<std::underlying_type_t<Enum>>());
  }
  void get(DataView& data) {
    if (const auto size = read_count()) {
      data = rest_.substr(0, *size);
      rest_.remove_prefix(*size);
    }
  }
  void get(BytesView& bytes) { bytes = read<DataView>().value_or(BytesView{}); }
  void get(Bytes& bytes) { bytes = read<BytesView>(); }
  template <typename Element>
  void get(std::vector<Element>& elements) {
    const std::size_t count = read_count().value_or(0);
    // The count is untrusted, so this reserves only what could fit. No element is under four bytes.
    elements.reserve(std::min(count, rest_.size() / sizeof(std::int32_t)));
    while (elements.size() < count && ok_) {
      get(elements.emplace_back());
    }
  }
  template <typename... Alternatives>
  void get(std::variant<Alternatives...>& value) {
    const auto index = read<std::uint8_t>();
    if (index >= sizeof...(Alternatives)) {
      fail();
      return;
    }
    boost::mp11::mp_with_index<sizeof...(Alternatives)>(
        index, [&](auto chosen) { this->get(value.template emplace<chosen>()); });
  }
  template <EncodedAsFields Struct>
  void get(Struct& record) {
    bool has_ended = false;
    boost::pfr::for_each_field(record, [&]<typename Field>(Field& field) {
      if constexpr (std::is_same_v<Field, MayEnd>) {
        has_ended = at_end();
      } else if (!has_ended) {
        this->get(field);
      }
    });
  }
  template <HasFormat Value>
  void get(Value& value) {
    value = Value::from_format(read<typename Value::Format>());
  }

  // Returns nothing for null. A count may not exceed the bytes left, which bounds allocations.
  std::optional<std::size_t> read_count() {
    const auto count = read<std::int32_t>();
    if (count == -1) {
      return std::nullopt;
    }
    if (count < 0 || static_cast<std::size_t>(count) > rest_.size()) {
      fail();
      return std::nullopt;
    }
    return count;
  }

  BytesView rest_;
  bool ok_ = true;
};

template <typename... Values>
Bytes encode(const Values&... values) {
  Bytes out;
  Writer(out).write(values...);
  return out;
}

// Ignores any bytes that are left over, as ZooKeeper does.
template <typename Value>
std::optional<Value> decode(BytesView input) {
  Reader reader(input);
  auto value = reader.read<Value>();
  return reader.ok() ? std::optional<Value>(std::move(value)) : std::nullopt;
}

}  // namespace covey
