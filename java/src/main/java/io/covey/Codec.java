package io.covey;

/**
 * Turns a config value into JSON and back, with whichever library you use.
 *
 * @param <T> the value
 */
public interface Codec<T> {
  /** The JSON text itself. */
  Codec<String> JSON = of(json -> json, json -> json);

  /**
   * One direction of a codec.
   *
   * @param <A> what it takes
   * @param <B> what it gives
   */
  @FunctionalInterface
  interface Conversion<A, B> {
    /** Converts, or throws. */
    B apply(A input) throws Exception;
  }

  /** Writes a value as JSON. */
  String encode(T value) throws Exception;

  /** Reads a value, and throws if it is not acceptable. It should be quick, and not block. */
  T decode(String json) throws Exception;

  /** A codec from two functions, such as a JSON library's. */
  static <T> Codec<T> of(Conversion<T, String> encoder, Conversion<String, T> decoder) {
    return new Codec<>() {
      @Override
      public String encode(T value) throws Exception {
        return encoder.apply(value);
      }

      @Override
      public T decode(String json) throws Exception {
        return decoder.apply(json);
      }
    };
  }
}
