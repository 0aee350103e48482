package io.covey;

import java.lang.invoke.MethodHandle;
import java.lang.invoke.MethodHandles;
import java.lang.invoke.MethodType;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionException;
import java.util.function.Supplier;

/** Keeps native waits off the carriers of virtual threads, which they would pin. */
final class VirtualThreads {
  private static final MethodHandle IS_VIRTUAL = findIsVirtual();

  private VirtualThreads() {}

  static boolean isCurrent() {
    try {
      return (boolean) IS_VIRTUAL.invokeExact(Thread.currentThread());
    } catch (RuntimeException | Error e) {
      throw e;
    } catch (Throwable e) {
      throw new AssertionError(e);
    }
  }

  /**
   * Runs native work that blocks and has no request to wait for. A virtual thread parks while a
   * platform thread does the work. An interrupt does not end the wait.
   */
  static <T> T callOnPlatformThread(Supplier<T> work) {
    if (!isCurrent()) {
      return work.get();
    }
    try {
      return CompletableFuture.supplyAsync(work, task -> EventLoop.startDaemon("covey-wait", task))
          .join();
    } catch (CompletionException e) {
      if (e.getCause() instanceof Error error) {
        throw error;
      }
      throw e.getCause() instanceof RuntimeException failure ? failure : e;
    }
  }

  static void runOnPlatformThread(Runnable work) {
    callOnPlatformThread(
        () -> {
          work.run();
          return null;
        });
  }

  private static MethodHandle findIsVirtual() {
    try {
      return MethodHandles.publicLookup()
          .findVirtual(Thread.class, "isVirtual", MethodType.methodType(boolean.class));
    } catch (ReflectiveOperationException e) { // This JVM has no virtual threads.
      return MethodHandles.dropArguments(
          MethodHandles.constant(boolean.class, false), 0, Thread.class);
    }
  }
}
