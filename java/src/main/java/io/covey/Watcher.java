package io.covey;

/** A listener for watches. The client sets its watches again on each new connection and session. */
public final class Watcher extends Resource implements Subscription {
  interface Factory {
    int create(long client, long queue, long tag, long[] outWatcher);
  }

  private final long tag;

  private Watcher(Connection connection, long handle, long tag) {
    super(connection, handle, Native::covey_watcher_release);
    this.tag = tag;
  }

  static Watcher open(Connection connection, Factory factory, EventLoop.Handler handler) {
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
    connection.listeners.remove(tag);
    discard();
  }
}
