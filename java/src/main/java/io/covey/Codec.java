package io.covey;

/**
 * Converts a config value to JSON and back, with the JSON library of your choice.
 *
 * @param <T> the type of the value
 */
public interface Codec<T> {
  /** A codec whose value is the JSON text itself. */
  Codec<String> JSON = of(json -> json, json -> json);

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

  /** Writes a value as JSON. */
  String encode(T value) throws Exception;

  /**
   * Reads a value, and throws if the value is not acceptable. This method should be quick, and
   * should not block.
   */
  T decode(String json) throws Exception;

  /** Returns a codec made of two functions, such as those of a JSON library. */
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
