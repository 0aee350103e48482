package io.covey;

import io.covey.Entries.Entry;
import java.util.Collection;
import java.util.function.UnaryOperator;

/**
 * A typed value that is kept as JSON in one node. A value that the codec cannot read is never
 * published, and if another program writes one, the last good value stays and {@link #error} says
 * why.
 *
 * @param <T> the value
 */
public final class Config<T> extends View<T> {
  private final RecipeCalls calls;
  private final Format<T> format;

  /** A null fallback means that the node is required. */
  record Format<T>(String path, Codec<T> codec, T fallback) {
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
        throw refusal(e);
      }
    }

    String encode(T value) {
      try {
        String json = codec.encode(value);
        codec.decode(json);
        return json;
      } catch (Exception e) {
        throw refusal(e);
      }
    }

    private CoveyException refusal(Exception cause) {
      String message = "the codec refused the value of " + path + ": " + cause;
      CoveyException refusal = new CoveyException(Status.INVALID_JSON, message);
      refusal.initCause(cause);
      return refusal;
    }
  }

  private Config(RecipeCalls calls, long handle, Format<T> format) {
    super(calls.connection(), handle, format::decode);
    this.calls = calls;
    this.format = format;
  }

  static <T> Config<T> open(RecipeCalls calls, long handle, Format<T> format) {
    Config<T> config = new Config<>(calls, handle, format);
    try {
      Reading<T> first = config.read();
      if (first.generation() == 0) {
        throw first.error();
      }
      config.onChange(value -> {}); // Decodes each value, so that the last good one is recent.
      return config;
    } catch (RuntimeException e) {
      config.discard();
      throw e;
    }
  }

  /** Publishes a value, creating the node and its parents. {@link #value} then shows it. */
  public void set(T value) {
    publish(value, Covey.ANY_VERSION);
  }

  /**
   * Publishes a change to the current value, unless another process has changed it meanwhile; then
   * it applies the function again. Returns what it published.
   */
  public T update(UnaryOperator<T> change) {
    while (true) {
      Node node = current();
      T next = change.apply(format.decode(node));
      try {
        publish(next, node == null ? Native.COVEY_CONFIG_MISSING : node.stat().version());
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

  private void publish(T value, int expected) {
    if (isClosed()) {
      throw new ClosedException("the config is closed");
    }
    connection.run(calls.publish(format.path(), format.encode(value), expected));
  }
}
