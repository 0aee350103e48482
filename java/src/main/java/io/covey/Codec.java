package io.covey;

import java.util.Properties;

/**
 * Converts a config value to text and back. The format is the codec's choice, such as JSON or YAML
 * through Jackson. The text is stored as UTF-8.
 *
 * @param <T> the type of the value
 */
public interface Codec<T> {
  /** A codec whose value is JSON text. It refuses any other text. */
  Codec<String> JSON = of(json -> json, json -> json);

  /** A codec whose value is any text. */
  Codec<String> TEXT = of(text -> text, text -> text);

  /** A codec for the format of {@code .properties} files. It writes the keys in order. */
  Codec<Properties> PROPERTIES = new PropertiesCodec();

  /**
   * One direction of a codec.
   *
   * @param <A> the type of the input
   * @param <B> the type of the result
   */
  @FunctionalInterface
  interface Conversion<A, B> {
    /** Converts the input, or throws if it cannot. */
    B apply(A input) throws Exception;
  }

  /** Writes a value as text. */
  String encode(T value) throws Exception;

  /**
   * Reads a value, and throws if the value is not acceptable. This method should be quick, and
   * should not block.
   */
  T decode(String text) throws Exception;

  /** Returns a codec made of two functions, such as those of a JSON or YAML library. */
  static <T> Codec<T> of(Conversion<T, String> encoder, Conversion<String, T> decoder) {
    return new Codec<>() {
      @Override
      public String encode(T value) throws Exception {
        return encoder.apply(value);
      }

      @Override
      public T decode(String text) throws Exception {
        return decoder.apply(text);
      }
    };
  }
}
