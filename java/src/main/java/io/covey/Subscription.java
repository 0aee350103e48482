package io.covey;

/** A registered listener, or a group of published MXBeans. */
public interface Subscription extends AutoCloseable {
  /** Ends the subscription. A call to the listener that has already begun runs to its end. */
  @Override
  void close();
}
