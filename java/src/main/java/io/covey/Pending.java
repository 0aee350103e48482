package io.covey;

import java.util.concurrent.CompletableFuture;

/**
 * The future of an operation of several calls. Cancelling it cancels the call that is under way.
 */
final class Pending<T> {
  final CompletableFuture<T> future = new CompletableFuture<>();

  private volatile CompletableFuture<?> call = CompletableFuture.completedFuture(null);

  Pending() {
    future.whenComplete((value, failure) -> call.cancel(false));
  }

  /** Makes this the call that is under way, and returns it. */
  <A> CompletableFuture<A> awaiting(CompletableFuture<A> next) {
    call = next;
    if (future.isDone()) {
      next.cancel(false);
    }
    return next;
  }
}
