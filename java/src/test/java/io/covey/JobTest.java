package io.covey;

import static io.covey.Support.TIMEOUT;
import static io.covey.Support.bytes;
import static io.covey.Support.failureOf;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertFalse;
import static org.junit.jupiter.api.Assertions.assertInstanceOf;
import static org.junit.jupiter.api.Assertions.assertThrows;
import static org.junit.jupiter.api.Assertions.assertTrue;

import io.covey.junit.CoveyExtension;
import java.io.IOException;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.stream.Stream;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.ExtendWith;

@ExtendWith(CoveyExtension.class)
@SuppressWarnings("try")
class JobTest {
  @BeforeAll
  static void shareOneCluster(LocalCluster cluster) {}

  @Test
  void onlyFinishRemovesAJob(Client client) {
    JobQueue jobs = client.queue("/thrown");
    jobs.put(bytes("mail"));
    assertThrows(
        IOException.class,
        () -> {
          try (Job job = jobs.take(TIMEOUT)) {
            throw new IOException("the handler failed");
          }
        });
    Job second = jobs.take(TIMEOUT);
    assertEquals(List.of("mail", 2), List.of(second.text(), second.attempts()));
    second.close();
    assertThrows(LockLostException.class, second::finish);
    assertInstanceOf(LockLostException.class, failureOf(second.finishAsync()));

    try (Job job = jobs.take(TIMEOUT)) {
      assertEquals(3, job.attempts());
      job.finish();
      assertFalse(job.isHeld());
    }
    assertEquals(0, jobs.size());
  }

  @Test
  void aWorkerThatIsShutDownStillFinishesItsJob(Client client) {
    JobQueue jobs = client.queue("/interrupted");
    jobs.put(bytes("mail"));
    try (Job job = jobs.take(TIMEOUT)) {
      Thread.currentThread().interrupt();
      job.finish();
    }
    assertThrows(InterruptException.class, () -> jobs.take(Covey.FOREVER));
    assertTrue(Thread.interrupted());
    assertEquals(0, jobs.size());
  }

  @Test
  void aBadDelayLeavesTheJobHeld(Client client) {
    JobQueue jobs = client.queue("/delayed");
    assertThrows(IllegalArgumentException.class, () -> jobs.put(bytes(""), 0, Covey.FOREVER));
    jobs.put(bytes(""));
    try (Job job = jobs.take(TIMEOUT)) {
      assertThrows(IllegalArgumentException.class, () -> job.retry(Covey.FOREVER));
      job.check();
      job.retryAsync(Duration.ofHours(1)).join();
    }
    assertThrows(TimedOutException.class, () -> jobs.take(Duration.ZERO));
    assertEquals(1, jobs.size());
  }

  @Test
  void aCancelledTakeLosesNoJob(Client client) {
    AsyncJobQueue jobs = client.async().queue("/cancelled");
    for (int round = 0; round < 30; round++) { // Some are cancelled just as they are granted.
      CompletableFuture<Job> racing = jobs.take(Covey.FOREVER);
      jobs.put(bytes("job " + round)).join();
      for (int pause = round % 5; pause > 0; pause--) {
        client.sync();
      }
      Job job = racing.cancel(false) ? jobs.take(TIMEOUT).join() : racing.join();
      assertEquals("job " + round, job.text());
      job.finishAsync().join();
    }
    assertEquals(0, jobs.size().join());
  }

  @Test
  void concurrentAddsEachGetTheirOwnValue(Client client) {
    AsyncCounter ids = client.async().counter("/ids");
    var adds = Stream.generate(() -> ids.add(1)).limit(100).toList();
    assertEquals(100, adds.stream().map(CompletableFuture::join).distinct().count());
    assertEquals(100L + Integer.MAX_VALUE, client.counter("/ids").add(Integer.MAX_VALUE));
  }
}
