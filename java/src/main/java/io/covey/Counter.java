package io.covey;

/**
 * A 64-bit counter that starts at 0. On Covey, an add is one write, however many processes add at
 * once. The adds of a counter from {@link Client#fenced} are fenced.
 */
public final class Counter {
  private final ZnodeCalls znodes;
  private final String path;

  Counter(ZnodeCalls znodes, String path) {
    this.znodes = znodes;
    this.path = path;
  }

  /**
   * Adds an amount, which may be negative, and returns the new value.
   *
   * @throws IllegalArgumentException if the sum would overflow, or the node is not a counter
   */
  public long add(long amount) {
    return znodes.connection().run(znodes.addToCounter(path, amount));
  }

  /** Reads the value, with every add that has completed. */
  public long get() {
    return znodes.connection().run(znodes.getCounter(path));
  }
}
