package io.covey;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertThrows;
import static org.junit.jupiter.api.Assertions.assertTrue;

import java.time.Duration;
import java.util.concurrent.BlockingQueue;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.Future;
import java.util.concurrent.TimeUnit;
import java.util.function.BooleanSupplier;
import java.util.function.Supplier;
import org.junit.jupiter.api.function.Executable;

/** Helpers that the tests share. */
final class Support {
  static final Duration TIMEOUT = Duration.ofSeconds(20);

  private Support() {}

  static byte[] bytes(String text) {
    return text.getBytes(UTF_8);
  }

  static void eventually(BooleanSupplier condition) throws InterruptedException {
    long deadline = System.nanoTime() + TIMEOUT.toNanos();
    while (!condition.getAsBoolean()) {
      assertTrue(System.nanoTime() < deadline, "the condition stayed false");
      Thread.sleep(5);
    }
  }

  static <T> T next(BlockingQueue<T> queue) throws InterruptedException {
    T element = queue.poll(TIMEOUT.toSeconds(), TimeUnit.SECONDS);
    assertTrue(element != null, "nothing arrived");
    return element;
  }

  static <T> CompletableFuture<T> inThread(Supplier<T> work) {
    return CompletableFuture.supplyAsync(work, task -> new Thread(task).start());
  }

  static Throwable failureOf(Future<?> future) {
    return assertThrows(
            ExecutionException.class, () -> future.get(TIMEOUT.toSeconds(), TimeUnit.SECONDS))
        .getCause();
  }

  static void assertStatus(Status expected, Executable call) {
    assertEquals(expected, assertThrows(CoveyException.class, call).status());
  }

  static void assertMentions(String expected, String text) {
    assertTrue(text.contains(expected), () -> "no \"" + expected + "\" in: " + text);
  }

  /** Counts what is queued on a recipe's path, whose node may have gone with its last child. */
  static int nodesUnder(Client client, String path) {
    client.sync();
    return client.exists(path).map(Stat::numChildren).orElse(0);
  }
}
