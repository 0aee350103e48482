package io.covey;

import java.util.concurrent.CompletableFuture;

/** The calls of a {@link Counter}, in a form that returns futures. */
public final class AsyncCounter {
  private final ZnodeCalls znodes;
  private final String path;

  AsyncCounter(ZnodeCalls znodes, String path) {
    this.znodes = znodes;
    this.path = path;
  }

  /** Does what {@link Counter#add} does, without blocking. */
  public CompletableFuture<Long> add(long amount) {
    return znodes.connection().submit(znodes.addToCounter(path, amount));
  }

  /** Does what {@link Counter#get} does, without blocking. */
  public CompletableFuture<Long> get() {
    return znodes.connection().submit(znodes.getCounter(path));
  }
}
