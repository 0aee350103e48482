#pragma once

#include <jni.h>

#include <cstddef>
#include <cstring>
#include <limits>
#include <string>
#include <vector>

// Copies between Java's arrays and C's, for the typemaps in covey.i. Nothing is pinned, because a
// call may block.
namespace covey::java {

inline constexpr std::size_t kUntilNul = std::numeric_limits<std::size_t>::max();

// The copy of a byte[] argument, which lasts for one call.
class Bytes {
 public:
  // Returns a copy that is followed by a NUL, or null for a null array.
  char* copy(JNIEnv* env, jbyteArray array) {
    if (array == nullptr) {
      return nullptr;
    }
    const jsize size = env->GetArrayLength(array);
    bytes_.resize(static_cast<std::size_t>(size));
    env->GetByteArrayRegion(array, 0, size, reinterpret_cast<jbyte*>(bytes_.data()));
    return bytes_.data();
  }

  [[nodiscard]] std::size_t size() const { return bytes_.size(); }

 private:
  std::string bytes_;
};

inline jbyteArray to_java(JNIEnv* env, const char* text, std::size_t size) {
  if (text == nullptr) {
    return nullptr;
  }
  const auto length = static_cast<jsize>(size == kUntilNul ? std::strlen(text) : size);
  jbyteArray array = env->NewByteArray(length);
  if (array != nullptr) {  // If it is null, the JVM throws OutOfMemoryError.
    env->SetByteArrayRegion(array, 0, length, reinterpret_cast<const jbyte*>(text));
  }
  return array;
}

template <typename Number>
std::vector<Number> from_java(JNIEnv* env, jlongArray array) {
  const jsize count = env->GetArrayLength(array);
  std::vector<jlong> numbers(static_cast<std::size_t>(count));
  env->GetLongArrayRegion(array, 0, count, numbers.data());
  return {numbers.begin(), numbers.end()};
}

inline void store(JNIEnv* env, jlongArray output, jlong value) {
  if (output != nullptr) {
    env->SetLongArrayRegion(output, 0, 1, &value);
  }
}

}  // namespace covey::java
