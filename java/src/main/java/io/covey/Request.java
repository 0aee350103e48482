package io.covey;

import java.util.concurrent.CountDownLatch;
import java.util.concurrent.ForkJoinPool;
import java.util.concurrent.TimeUnit;

/**
 * A native request, and the means to wait for it. A platform thread waits in native code, which is
 * fastest. A virtual thread would pin its carrier there, so it parks until an event wakes it.
 */
final class Request implements AutoCloseable {
  final long handle;

  /** The latch is null on a platform thread. */
  private final CompletionLatch latch;

  private Request(long handle, CompletionLatch latch) {
    this.handle = handle;
    this.latch = latch;
  }

  static Request start(Call.Starter starter, EventLoop completions) {
    long[] out = new long[1];
    if (VirtualThreads.isCurrent()) {
      CompletionLatch latch = new CompletionLatch(completions);
      int status = Native.COVEY_INTERNAL_ERROR;
      try {
        status = starter.start(completions.queue, latch.tag, out);
      } finally {
        if (status != Native.COVEY_OK) {
          latch.unregister();
        }
      }
      // The queue closes only after its client, and a closed client answers every request at once.
      if (status != Native.COVEY_CLOSED) {
        Abi.check(status);
        return new Request(out[0], latch);
      }
    }
    Abi.check(starter.start(Abi.NULL, 0, out));
    return new Request(out[0], null);
  }

  /**
   * Returns the request's status, or COVEY_PENDING after the deadline or an interrupt. The thread's
   * interrupt status stays set.
   */
  int await(Deadline deadline, boolean interruptible) {
    if (latch != null) {
      latch.await(deadline, interruptible);
      return Native.covey_request_wait(handle, 0);
    }
    int status = Native.covey_request_wait(handle, deadline.sliceMillis());
    return status != Native.COVEY_PENDING
        ? status
        : new ManagedWait(handle, deadline, interruptible).finish();
  }

  @Override
  public void close() {
    if (latch != null) {
      latch.unregister();
    }
    Native.covey_request_release(handle);
  }

  /** Wakes a virtual thread when its request has completed. */
  private static final class CompletionLatch implements EventLoop.Handler {
    private final CountDownLatch done = new CountDownLatch(1);
    private final EventLoop loop;
    private final long tag;

    CompletionLatch(EventLoop loop) {
      this.loop = loop;
      tag = loop.add(this);
    }

    @Override
    public void handle(long event) {
      done.countDown();
    }

    @Override
    public void abandon() {
      done.countDown();
    }

    void await(Deadline deadline, boolean interruptible) {
      boolean interrupted = false;
      while (!(interrupted && interruptible)) {
        try {
          done.await(deadline.remainingMillis(), TimeUnit.MILLISECONDS);
          break;
        } catch (InterruptedException e) {
          interrupted = true;
        }
      }
      if (interrupted) {
        Thread.currentThread().interrupt();
      }
    }

    void unregister() {
      loop.remove(tag);
    }
  }

  /** Lets a fork-join pool, such as the one that completes futures, replace the blocked thread. */
  private record ManagedWait(long request, Deadline deadline, boolean interruptible)
      implements ForkJoinPool.ManagedBlocker {
    int finish() {
      try {
        ForkJoinPool.managedBlock(this);
      } catch (InterruptedException e) {
        Thread.currentThread().interrupt();
        block();
      }
      return Native.covey_request_wait(request, 0);
    }

    @Override
    public boolean block() {
      int status = Native.COVEY_PENDING;
      while (status == Native.COVEY_PENDING && !isReleasable()) {
        status = Native.covey_request_wait(request, deadline.sliceMillis());
      }
      return true;
    }

    @Override
    public boolean isReleasable() {
      return deadline.hasPassed() || (interruptible && Thread.currentThread().isInterrupted());
    }
  }
}
