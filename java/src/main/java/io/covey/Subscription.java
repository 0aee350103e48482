package io.covey;

/** A listener's place on the client's listener thread. */
public interface Subscription extends AutoCloseable {
  /** Stops the listener. A call to it that has already begun runs to its end. */
  @Override
  void close();
}
