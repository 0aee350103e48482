package io.covey;

import java.lang.ref.Cleaner;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.function.LongConsumer;

/** A checked native handle that belongs to a connection: a recipe or a watcher. */
abstract class Resource {
  final Connection connection;
  final long handle;

  private final Cleaner.Cleanable cleanable;
  private final AtomicBoolean closed = new AtomicBoolean();

  Resource(Connection connection, long handle, LongConsumer release) {
    this.connection = connection;
    this.handle = handle;
    cleanable = Connection.CLEANER.register(this, () -> release.accept(handle));
    connection.retain(this);
  }

  /** Returns true to the first caller only, which must then call {@link #discard}. */
  final boolean beginClosing() {
    return closed.compareAndSet(false, true);
  }

  final boolean isClosed() {
    return closed.get();
  }

  /** Releases the handle, which ends the recipe without waiting. */
  final void discard() {
    closed.set(true);
    connection.remove(this);
    cleanable.clean();
  }

  /** Ends the recipe with a request, and waits for that request. A second call does nothing. */
  final void closeWith(Call.Starter ending) {
    if (beginClosing()) {
      try {
        Call.of(ending).runUninterruptibly(connection.completions);
      } catch (ClosedException e) {
        // The recipe has already ended with its client.
      } finally {
        discard();
      }
    }
  }

  /** Does what {@link #closeWith} does, without blocking. */
  final CompletableFuture<Void> closeAsyncWith(Call.Starter ending) {
    return beginClosing() ? submitAndDiscard(ending) : CompletableFuture.completedFuture(null);
  }

  final CompletableFuture<Void> submitAndDiscard(Call.Starter ending) {
    CompletableFuture<Void> ended = connection.submit(Call.of(ending));
    discard();
    return ended;
  }
}
