package io.covey;

import static io.covey.Support.TIMEOUT;
import static io.covey.Support.bytes;
import static io.covey.Support.eventually;
import static io.covey.Support.next;
import static io.covey.Support.nodesUnder;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertFalse;
import static org.junit.jupiter.api.Assertions.assertSame;
import static org.junit.jupiter.api.Assertions.assertThrows;
import static org.junit.jupiter.api.Assertions.assertTrue;

import io.covey.junit.CoveyExtension;
import java.time.Duration;
import java.util.Map;
import java.util.SortedMap;
import java.util.concurrent.BlockingQueue;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.LinkedBlockingQueue;
import java.util.concurrent.atomic.AtomicReference;
import java.util.concurrent.atomic.AtomicInteger;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.ExtendWith;

@ExtendWith(CoveyExtension.class)
class PartitionsTest {
  @BeforeAll
  static void shareOneCluster(LocalCluster cluster) {}

  @Test
  void aPartitionMovesOnlyAfterItsOwnerAsksAgain(Client first, Client second) throws Exception {
    try (Partitions old = first.partitions("/moved", 4, "old")) {
      SortedMap<Integer, Hold> all = pollUntil(old, 4);
      assertFalse(old.isOutdated());
      try (Partitions joined = second.partitions("/moved", 4, "joined")) {
        eventually(old::isOutdated);
        SortedMap<Integer, Hold> fewer = old.poll(TIMEOUT);
        assertTrue(fewer.size() < 4);
        assertEquals(Map.of(), joined.poll(Duration.ofMillis(100)));
        all.values().forEach(Hold::check);

        SortedMap<Integer, Hold> kept = pollUntil(old, 2);
        old.poll(Duration.ZERO);
        pollUntil(joined, 2).keySet().forEach(number -> assertFalse(all.get(number).isHeld()));
        kept.forEach((number, hold) -> assertSame(all.get(number), hold));
      }
    }
  }

  @Test
  void aBusyLoopHandsPartitionsOnAndKeepsWorking(Client first, Client second) throws Exception {
    AtomicInteger workingOn = new AtomicInteger();
    Partitions busy = first.partitions("/busy", 4, "busy");
    Runnable work =
        () -> {
          for (SortedMap<Integer, Hold> owned : busy.changes()) {
            while (!busy.isOutdated()) {
              workingOn.set(owned.size());
              first.sync();
            }
            workingOn.set(0);
          }
        };
    CompletableFuture<Void> worker =
        CompletableFuture.runAsync(work, task -> new Thread(task).start());
    eventually(() -> workingOn.get() == 4);
    try (Partitions joined = second.partitions("/busy", 4, "joined")) {
      pollUntil(joined, 2);
      eventually(() -> workingOn.get() == 2);
    }
    busy.close();
    worker.join();
  }

  @Test
  void aCancelledPollReleasesNothing(LocalCluster cluster, Client second) throws Exception {
    BlockingQueue<Runnable> deliveries = new LinkedBlockingQueue<>();
    try (Client first = Covey.builder(cluster.address()).executor(deliveries::add).connect();
        Partitions old = first.partitions("/cancelled", 2, "old")) {
      SortedMap<Integer, Hold> all = pollUntil(old, 2);
      CompletableFuture<SortedMap<Integer, Hold>> unseen = old.pollAsync(Covey.FOREVER);
      Partitions joined = second.partitions("/cancelled", 2, "joined");
      eventually(old::isOutdated);
      assertTrue(unseen.cancel(false));
      next(deliveries).run();

      assertEquals(1, old.pollAsync(Duration.ZERO).join().size());
      all.values().forEach(Hold::check);
      old.poll(Duration.ZERO);
      pollUntil(joined, 1);
      joined.closeAsync().join();
    }
  }

  @Test
  void closingEndsTheLoopAndEveryHold(Client client) throws Exception {
    BlockingQueue<SortedMap<Integer, Hold>> shares = new LinkedBlockingQueue<>();
    Partitions mine = client.partitions("/closed", 1, "only");
    CompletableFuture<Void> loop =
        CompletableFuture.runAsync(
            () -> mine.changes().forEach(shares::add), task -> new Thread(task).start());
    Hold hold = next(shares).get(0);
    mine.close();
    loop.join();
    assertFalse(hold.isHeld());
    assertThrows(ClosedException.class, () -> mine.poll(Duration.ZERO));
  }

  @Test
  void aPartitionThatComesBackHasANewHold(LocalCluster cluster, Client client) throws Exception {
    try (Partitions mine = client.partitions("/expired", 1, "only")) {
      Hold old = pollUntil(mine, 1).get(0);
      cluster.expire(client);
      old.lost().toCompletableFuture().join();
      eventually(() -> mine.poll(Duration.ZERO).values().stream().anyMatch(Hold::isHeld));
      assertTrue(mine.poll(Duration.ZERO).get(0).token() > old.token());
    }
  }

  @Test
  void closingAGroupsViewLeavesIt(Client first, Client second) {
    var ann = first.group("/team", "ann", bytes("1"));
    var bob = second.async().group("/team", "bob", bytes("2")).join();
    assertEquals("2", ann.await(all -> all.size() == 2, TIMEOUT).get("bob").text());
    bob.closeAsync().join();
    assertEquals(1, nodesUnder(first, "/team"));
    ann.close();
  }

  private static SortedMap<Integer, Hold> pollUntil(Partitions member, int size)
      throws InterruptedException {
    AtomicReference<SortedMap<Integer, Hold>> share = new AtomicReference<>();
    eventually(() -> share.updateAndGet(old -> member.poll(Duration.ZERO)).size() == size);
    return share.get();
  }
}
