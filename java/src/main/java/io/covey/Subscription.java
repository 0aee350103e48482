package io.covey;

/** A listener's place on the client's listener thread, or a group of MXBeans. */
public interface Subscription extends AutoCloseable {
  /** Ends it. A call to the listener that has already begun runs to its end. */
  @Override
  void close();
}
