package io.covey;

import java.util.Objects;
import java.util.function.Consumer;
import java.util.function.LongConsumer;

/** A listener for watches. The client sets its watches again on each new connection and session. */
public final class Watcher extends Resource implements Subscription {
  private interface Factory {
    int create(long client, long queue, long tag, long[] outWatcher);
  }

  private Watcher(Connection connection, long handle, long tag) {
    super(connection, handle, releaser(connection.listeners, tag));
  }

  static Watcher forWatches(Connection connection, Consumer<? super WatchEvent> listener) {
    Objects.requireNonNull(listener, "listener");
    return open(
        connection, Native::covey_watcher_create, event -> listener.accept(WatchEvent.read(event)));
  }

  static Watcher forStates(Connection connection, Consumer<? super State> listener) {
    Objects.requireNonNull(listener, "listener");
    return open(
        connection,
        Native::covey_watcher_create_for_state,
        event -> listener.accept(State.of(Native.covey_event_code(event))));
  }

  private static LongConsumer releaser(EventLoop loop, long tag) {
    return handle -> {
      loop.remove(tag);
      Native.covey_watcher_release(handle);
    };
  }

  private static Watcher open(Connection connection, Factory factory, EventLoop.Handler handler) {
    EventLoop loop = connection.listeners;
    long tag = loop.add(handler);
    try {
      long handle = Abi.output(out -> factory.create(connection.handle, loop.queue, tag, out));
      return new Watcher(connection, handle, tag);
    } catch (RuntimeException e) {
      loop.remove(tag);
      throw e;
    }
  }

  /** Removes this watcher's watches, from the server too. */
  @Override
  public void close() {
    discard();
  }
}
