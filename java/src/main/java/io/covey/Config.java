package io.covey;

import static io.covey.Abi.utf8;

import io.covey.ViewEntries.Entry;
import java.util.Collection;
import java.util.Objects;
import java.util.function.UnaryOperator;

/**
 * A typed value that is kept as JSON in one node. A value that the codec cannot read is never
 * published. If another program writes one, the last good value stays, a warning is logged and
 * {@link #error} says why.
 *
 * @param <T> the value
 */
public final class Config<T> extends View<T> {
  private final Format<T> format;

  /** A null fallback means that the node is required. */
  record Format<T>(String path, Codec<T> codec, T fallback) {
    Format {
      Objects.requireNonNull(codec, "codec");
    }

    T decode(Collection<Entry> entries) {
      return decode(entries.isEmpty() ? null : entries.iterator().next().node());
    }

    T decode(Node node) {
      if (node == null && fallback == null) {
        throw new NoNodeException(path + " does not exist");
      }
      try {
        return node == null ? fallback : codec.decode(node.text());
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

    /** Also keeps the keys of the stored JSON that the codec drops, unless they alter the value. */
    String encodeOver(String stored, T value) {
      String json = encode(value);
      try {
        String merged = UnknownKeys.carry(stored, normalize(stored), json);
        return merged.equals(json) || normalize(merged).equals(normalize(json)) ? merged : json;
      } catch (Exception e) { // The codec refuses what is stored, so that is replaced whole.
        return json;
      }
    }

    /** A value that an update may change in place without harm. */
    T copy(T value) {
      try {
        return codec.decode(codec.encode(value));
      } catch (Exception e) { // A fallback need not be fit to publish.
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
    super(connection, handle, format::decode);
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

  static Call<Void> publish(Connection connection, String path, String json, int expected) {
    return Call.waiting(
        (queue, tag, out) ->
            Native.covey_config_set(
                connection.handle,
                utf8(path),
                utf8(json),
                expected,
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
    publish(format.encode(value), Covey.ANY_VERSION);
  }

  /**
   * Publishes a change to the current value, unless another process has changed it meanwhile; then
   * it applies the function again. Returns what it published.
   *
   * <p>Keys that the codec does not know stay in the node. If the node's value is broken or
   * refused, the function gets the last good one, so an update repairs it.
   */
  public T update(UnaryOperator<T> change) {
    long session = Native.covey_client_session_id(connection.handle);
    while (true) {
      Node node = current();
      boolean isJson = node != null && hasAccepted(node);
      if (node != null && !isJson) {
        isJson = holdsJson();
        if (!isCurrent(node)) {
          continue; // The answer may be about a later value.
        }
      }
      T next = change.apply(startingPoint(node, isJson));
      String json = isJson ? format.encodeOver(node.text(), next) : format.encode(next);
      if (session != 0 && session != Native.covey_client_session_id(connection.handle)) {
        throw CoveyException.of(
            Status.SESSION_EXPIRED, "the session ended before the update was written");
      }
      try {
        publish(json, node == null ? Native.COVEY_CONFIG_MISSING : node.stat().version());
        return next;
      } catch (ConflictException e) {
        // Another update came first.
      }
    }
  }

  /** Read afresh, because the view hides a broken value and its version. */
  private Node current() {
    try {
      return connection.run(new ZnodeCalls(connection, null).get(format.path(), null));
    } catch (NoNodeException e) {
      return null;
    }
  }

  private boolean isCurrent(Node node) {
    Node now = current();
    return now != null && now.stat().mzxid() == node.stat().mzxid();
  }

  /** Asks the core, because a codec may let broken JSON through. */
  private boolean holdsJson() {
    try {
      connection.run(
          Call.waiting(
              (queue, tag, out) ->
                  Native.covey_config_watch(
                      connection.handle,
                      utf8(format.path()),
                      Native.COVEY_CONFIG_REQUIRED,
                      Call.TRY_ONCE,
                      queue,
                      tag,
                      out)));
      return true;
    } catch (CoveyException e) {
      if (e.status() != Status.INVALID_JSON && e.status() != Status.NO_NODE) {
        throw e;
      }
      return false;
    }
  }

  private T startingPoint(Node node, boolean isJson) {
    if (node == null) {
      return format.copy(format.decode(node));
    }
    try {
      return isJson ? format.decode(node) : format.copy(value());
    } catch (CoveyException refused) {
      return format.copy(value());
    }
  }

  private void publish(String json, int expected) {
    if (isClosed()) {
      throw new ClosedException("the config is closed");
    }
    connection.run(publish(connection, format.path(), json, expected));
    read(); // A bad write may follow before anyone else has decoded this one.
  }
}
