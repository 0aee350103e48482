package io.covey;

import static io.covey.Abi.utf8;

import io.covey.ViewEntries.Entry;
import java.util.Collection;
import java.util.Objects;
import java.util.function.UnaryOperator;

/**
 * A typed value that is stored as JSON in one node. A config never publishes a value that its codec
 * cannot read. If another program writes such a value, the config keeps its last good value and
 * logs a warning, and {@link #error} gives the reason.
 *
 * @param <T> the type of the value
 */
public final class Config<T> extends View<T> {
  private final Format<T> format;

  /** The value that an update starts from, and the node's JSON, which is null if it has none. */
  private record Stored<T>(T value, String json) {}

  /** How one config is encoded. A null fallback means that the node is required. */
  record Format<T>(String path, Codec<T> codec, T fallback) {
    Format {
      Objects.requireNonNull(codec, "codec");
    }

    T decodeEntries(Collection<Entry> entries) {
      return decode(entries.isEmpty() ? null : entries.iterator().next().node().text());
    }

    /** A null {@code json} stands for a missing node. */
    T decode(String json) {
      if (json == null && fallback == null) {
        throw new NoNodeException(path + " does not exist");
      }
      try {
        return json == null ? fallback : codec.decode(json);
      } catch (Exception e) {
        throw codecError(e);
      }
    }

    String encode(T value) {
      try {
        String json = codec.encode(value);
        codec.decode(json);
        return json;
      } catch (Exception e) {
        throw codecError(e);
      }
    }

    /**
     * Encodes the value, and keeps the keys of {@code stored} that the codec drops, unless keeping
     * them would change the value.
     */
    String encodeOver(String stored, T value) {
      String json = encode(value);
      try {
        String merged = UnknownKeys.carry(stored, normalize(stored), json);
        return merged.equals(json) || normalize(merged).equals(normalize(json)) ? merged : json;
      } catch (Exception e) { // The codec refuses the stored JSON, so replace all of it.
        return json;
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

    private String normalize(String json) throws Exception {
      return codec.encode(codec.decode(json));
    }

    private CoveyException codecError(Exception cause) {
      String message = "the codec refused the value of " + path + ": " + cause;
      CoveyException codecError = new CoveyException(Status.INVALID_JSON, message);
      codecError.initCause(cause);
      return codecError;
    }
  }

  private Config(Connection connection, long handle, Format<T> format) {
    super(connection, handle, format::decodeEntries);
    this.format = format;
  }

  static <T> Call<Config<T>> open(Connection connection, Format<T> format) {
    int flags = format.fallback() == null ? Native.COVEY_CONFIG_REQUIRED : 0;
    return Call.yielding(
        (queue, tag, out) ->
            Native.covey_config_watch(
                connection.handle, utf8(format.path()), flags, Call.TRY_ONCE, queue, tag, out),
        Native::covey_request_take_view,
        (view, result) -> new Config<>(connection, view, format).startDecoding());
  }

  static Call<Void> set(Connection connection, String path, String json) {
    return Call.waiting(
        (queue, tag, out) ->
            Native.covey_config_set(
                connection.handle,
                utf8(path),
                utf8(json),
                Covey.ANY_VERSION,
                Call.TRY_ONCE,
                queue,
                tag,
                out));
  }

  /** Decodes each value as it arrives, so the last good one is known even if nobody reads it. */
  private Config<T> startDecoding() {
    try {
      CoveyException error = read().error();
      if (error != null) {
        throw error;
      }
      follow(connection.decoders(), value -> {});
      return this;
    } catch (RuntimeException e) {
      discard();
      throw e;
    }
  }

  /** Publishes a value, creating the node and its parents. {@link #value} then shows it. */
  public void set(T value) {
    publish(set(connection, format.path(), format.encode(value)));
  }

  /**
   * Applies the function to the stored value, publishes the result and returns it. If another
   * process changes the value meanwhile, this applies the function again.
   *
   * <p>Keys that the codec does not know stay in the node. If the stored value is broken or
   * refused, the function gets the last good value, so an update repairs the node. If the session in
   * which the update began ends, it fails with {@link Status#SESSION_EXPIRED} and writes nothing.
   */
  public T update(UnaryOperator<T> change) {
    long update =
        Abi.output(out -> Native.covey_update_create(connection.handle, utf8(format.path()), out));
    try {
      while (true) {
        Stored<T> stored = readForUpdate(update);
        T next = change.apply(stored.value());
        String json =
            stored.json() == null ? format.encode(next) : format.encodeOver(stored.json(), next);
        try {
          publish(
              Call.waiting(
                  (queue, tag, out) ->
                      Native.covey_update_write(update, utf8(json), queue, tag, out)));
          return next;
        } catch (ConflictException e) {
          // Another writer changed the node after it was read, so read it again.
        }
      }
    } finally {
      Native.covey_update_release(update);
    }
  }

  private Stored<T> readForUpdate(long update) {
    String json = null;
    try {
      Call.Starter read = (queue, tag, out) -> Native.covey_update_read(update, queue, tag, out);
      json = connection.run(Call.of(read, result -> Abi.string(Native.covey_result_data(result))));
      return new Stored<>(format.decode(json), json);
    } catch (NoNodeException e) {
      return new Stored<>(format.copy(format.decode(null)), null);
    } catch (CoveyException e) {
      if (e.status() != Status.INVALID_JSON) {
        throw e;
      }
      return new Stored<>(format.copy(value()), json);
    }
  }

  private void publish(Call<Void> write) {
    if (isClosed()) {
      throw new ClosedException("the config is closed");
    }
    connection.run(write);
    read(); // Decode this value now, before a bad one can replace it.
  }
}
