package io.covey;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.nio.ByteBuffer;
import java.nio.charset.CharacterCodingException;
import java.util.Objects;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.function.Function;

/** How one config is encoded. A null fallback means that the node is required. */
record ConfigFormat<T>(String path, Codec<T> codec, T fallback) {
  private static final String BYTE_ORDER_MARK = "\uFEFF";

  ConfigFormat {
    Objects.requireNonNull(codec, "codec");
  }

  /** The library checks the syntax for {@link Codec#JSON}. Any other codec does that itself. */
  int flags() {
    return codec == Codec.JSON ? 0 : Native.COVEY_CONFIG_BYTES;
  }

  /** Returns the value of a missing node. */
  T missing() {
    if (fallback == null) {
      throw new NoNodeException(path + " does not exist");
    }
    return fallback;
  }

  /**
   * Returns a function that gives the value of each state of one view. Until the view has had a
   * stored value, an empty node that the codec refuses counts as missing.
   */
  Function<SortedTree<Node>, T> decoder() {
    AtomicBoolean hasValue = new AtomicBoolean();
    return nodes -> {
      if (nodes.isEmpty()) {
        hasValue.set(false);
        return missing();
      }
      Node node = nodes.get(nodes.firstKey());
      try {
        T value = decode(node.data());
        hasValue.set(true);
        return value;
      } catch (CoveyException e) {
        if (fallback == null || hasValue.get() || node.stat().dataLength() > 0) {
          throw e;
        }
        return fallback;
      }
    };
  }

  T decode(byte[] data) {
    try {
      return parse(text(data));
    } catch (Exception e) {
      throw codecError(e);
    }
  }

  String encode(T value) {
    try {
      String text = codec.encode(value);
      parse(text);
      return text;
    } catch (Exception e) {
      throw codecError(e);
    }
  }

  /**
   * Encodes the value, and keeps the JSON keys of {@code data} that the codec drops, unless keeping
   * them would change the value.
   */
  String encodeOver(byte[] data, T value) {
    String text = encode(value);
    try {
      String stored = text(data);
      String merged = UnknownKeys.carry(stored, normalize(stored), text);
      return merged.equals(text) || normalize(merged).equals(normalize(text)) ? merged : text;
    } catch (Exception e) { // The codec refuses the stored text, so replace all of it.
      return text;
    }
  }

  /** Returns a copy that an update may safely change in place. */
  T copy(T value) {
    try {
      return codec.decode(codec.encode(value));
    } catch (Exception e) { // The codec may refuse a fallback, which is never published.
      return value;
    }
  }

  private static String text(byte[] data) throws CharacterCodingException {
    String text = data == null ? "" : UTF_8.newDecoder().decode(ByteBuffer.wrap(data)).toString();
    return text.startsWith(BYTE_ORDER_MARK) ? text.substring(1) : text;
  }

  /** Some libraries read an emptied node as null, which must not replace a good value. */
  private T parse(String text) throws Exception {
    T value = codec.decode(text);
    if (value == null && !text.strip().equals("null")) {
      throw new IllegalArgumentException("the text holds no value");
    }
    return value;
  }

  private String normalize(String text) throws Exception {
    return codec.encode(codec.decode(text));
  }

  private CoveyException codecError(Exception cause) {
    String message =
        cause instanceof CharacterCodingException
            ? "the value of " + path + " is not UTF-8"
            : "the codec refused the value of " + path + ": " + cause;
    CoveyException codecError = new CoveyException(Status.INVALID_JSON, message);
    codecError.initCause(cause);
    return codecError;
  }
}
