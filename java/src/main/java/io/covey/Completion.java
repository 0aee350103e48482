package io.covey;

import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Executor;
import java.util.concurrent.RejectedExecutionException;

/** A call in flight, and the future that its result completes. */
final class Completion<T> implements EventLoop.Handler {
  private final Call<T> call;
  private final Connection connection;
  private final Executor executor;
  private final CompletableFuture<T> future = new CompletableFuture<>();
  private long tag;
  private long request = Abi.NULL;

  Completion(Call<T> call, Connection connection, Executor executor) {
    this.call = call;
    this.connection = connection;
    this.executor = executor;
  }

  /**
   * Starts the call. This is synchronized because the event may arrive before the request's handle
   * has been stored.
   */
  synchronized CompletableFuture<T> start() {
    EventLoop loop = connection.completions;
    tag = loop.add(this);
    try {
      if (call.waits()) {
        long handle = Abi.output(out -> call.starter().start(loop.queue, tag, out));
        request = handle;
        CompletableFuture<Void> unwanted = call.deadline().timer();
        unwanted.thenRun(() -> Native.covey_request_cancel(handle));
        future.whenComplete((value, failure) -> unwanted.complete(null));
      } else {
        Abi.check(call.starter().start(loop.queue, tag, null));
      }
    } catch (RuntimeException e) {
      loop.remove(tag);
      future.completeExceptionally(e);
    }
    return future;
  }

  @Override
  public void handle(long event) {
    long handle;
    synchronized (this) {
      connection.completions.remove(tag);
      handle = request;
    }
    try {
      T value = call.reader().read(handle, Native.covey_event_result(event));
      deliver(() -> succeed(future, value));
    } catch (RuntimeException | OutOfMemoryError e) {
      deliver(() -> future.completeExceptionally(e));
    } finally {
      Native.covey_request_release(handle);
    }
  }

  @Override
  public synchronized void abandon() {
    Native.covey_request_release(request);
    deliver(() -> future.completeExceptionally(Abi.failure(Native.COVEY_CLOSED, null)));
  }

  /** Completes a future. If it was cancelled, nobody will close the value, so this does. */
  static <T> void succeed(CompletableFuture<T> future, T value) {
    if (!future.complete(value) && value instanceof Resource unwanted) {
      unwanted.discard();
    }
  }

  private void deliver(Runnable outcome) {
    try {
      executor.execute(outcome);
    } catch (RejectedExecutionException e) {
      EventLoop.startDaemon("covey-future", outcome);
    }
  }
}
