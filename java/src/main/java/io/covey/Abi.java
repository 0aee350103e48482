package io.covey;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.time.Duration;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.function.LongFunction;
import java.util.function.ToIntFunction;

/** The C ABI's conventions for text, time, lists and failure. */
final class Abi {
  static final long NULL = 0;

  private static final Duration LONGEST_TIMEOUT = Duration.ofDays(100 * 365);

  private Abi() {}

  /**
   * Encodes text. It refuses an unpaired surrogate, which the JDK would turn into a question mark.
   */
  static byte[] utf8(String text) {
    for (int i = 0; i < text.length(); i++) {
      if (Character.isSurrogate(text.charAt(i))) {
        if (Character.isBmpCodePoint(text.codePointAt(i))) {
          throw new IllegalArgumentException("the text has an unpaired surrogate at index " + i);
        }
        i++;
      }
    }
    return text.getBytes(UTF_8);
  }

  /** Encodes text for a parameter that has no size. It refuses a NUL, which would end the text. */
  static byte[] terminated(String text) {
    if (text.indexOf('\0') >= 0) {
      throw new IllegalArgumentException("the text has a NUL at index " + text.indexOf('\0'));
    }
    return utf8(text);
  }

  /** Encodes a list of paths, with a NUL between each two. */
  static byte[] joined(List<String> paths) {
    for (String path : paths) {
      terminated(path);
    }
    return utf8(String.join("\0", paths));
  }

  static String string(byte[] utf8) {
    return utf8 == null ? null : new String(utf8, UTF_8);
  }

  /**
   * Converts a timeout, rounding up. As elsewhere in Java, a negative timeout has already passed.
   */
  static long millis(Duration timeout) {
    if (timeout.compareTo(LONGEST_TIMEOUT) > 0) {
      return Native.COVEY_FOREVER;
    }
    return timeout.isNegative() ? 0 : timeout.plusNanos(999_999).toMillis();
  }

  /**
   * Converts a timeout for an option. Options cannot say "for ever", so that becomes the longest
   * time that they all accept.
   */
  static String optionMillis(Duration timeout) {
    long millis = millis(timeout);
    return Long.toString(millis == Native.COVEY_FOREVER ? Integer.MAX_VALUE : millis);
  }

  static <T> List<T> list(long count, LongFunction<T> element) {
    List<T> list = new ArrayList<>((int) count);
    for (long index = 0; index < count; index++) {
      list.add(element.apply(index));
    }
    return Collections.unmodifiableList(list);
  }

  static <T> List<T> parts(long result, LongFunction<T> reader) {
    return list(
        Native.covey_result_part_count(result),
        index -> reader.apply(Native.covey_result_part(result, index)));
  }

  /** Calls a function whose last parameter receives a value, and returns that value. */
  static long output(ToIntFunction<long[]> function) {
    long[] output = new long[1];
    check(function.applyAsInt(output));
    return output[0];
  }

  /** Reads a covey_text and releases it. */
  static String takeText(long text) {
    try {
      return string(Native.covey_text_data(text));
    } finally {
      Native.covey_text_release(text);
    }
  }

  static void check(int status) {
    if (status != Native.COVEY_OK) {
      throw failure(status, null);
    }
  }

  static RuntimeException failure(int code, String message) {
    Status status = Status.of(code);
    String text = message != null ? message : string(Native.covey_status_meaning(code));
    return status == Status.BAD_ARGUMENTS
        ? new IllegalArgumentException(text)
        : CoveyException.of(status, text);
  }
}
