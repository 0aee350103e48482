package io.covey;

import static io.covey.CreateOption.EPHEMERAL;
import static io.covey.CreateOption.PARENTS;
import static io.covey.Support.TIMEOUT;
import static io.covey.Support.bytes;
import static io.covey.Support.inThread;
import static io.covey.Support.next;
import static java.util.concurrent.TimeUnit.SECONDS;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertNull;
import static org.junit.jupiter.api.Assertions.assertThrows;
import static org.junit.jupiter.api.Assertions.assertTrue;

import io.covey.junit.CoveyExtension;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Random;
import java.util.Set;
import java.util.TreeMap;
import java.util.concurrent.BlockingQueue;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.LinkedBlockingQueue;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.ExtendWith;

@ExtendWith(CoveyExtension.class)
class FeedTest {
  private static List<String> lines(Batch batch) {
    return batch.changes().stream()
        .map(change -> change.type() + " " + change.path() + " " + change.text())
        .toList();
  }

  @Test
  void aFeedBeginsWithTheBranchAndResumesInAnotherSession(LocalCluster cluster, Client client) {
    client.create("/orders/1", bytes("one"), PARENTS);
    Feed feed = client.feed("/orders");
    Batch state = feed.poll(TIMEOUT);
    assertEquals(List.of("CREATED /orders ", "CREATED /orders/1 one"), lines(state));

    Stat stat = client.set("/orders/1", bytes("two"));
    Batch set = feed.poll(TIMEOUT);
    assertEquals(List.of("DATA_CHANGED /orders/1 two"), lines(set));
    assertEquals(stat, set.changes().get(0).stat());
    assertEquals(new Batch(stat.mzxid(), stat.modified(), client.sessionId(), set.changes()), set);
    assertEquals(List.of(), feed.poll(Duration.ZERO).changes());

    try (Client other = Covey.connect(cluster.address())) {
      other.create("/orders/2", bytes(""), EPHEMERAL);
      assertEquals(set, other.feed("/orders", state.zxid()).poll(TIMEOUT));
    }
    assertEquals(List.of("CREATED /orders/2 "), lines(feed.poll(TIMEOUT)));
    Batch end = feed.poll(TIMEOUT);
    assertEquals(List.of("DELETED /orders/2 null"), lines(end));
    assertNull(end.changes().get(0).stat());
    assertThrows(HistoryTrimmedException.class, () -> client.feed("/orders", Long.MAX_VALUE));
  }

  @Test
  void closingEndsALoopThatWaits(Client client) throws Exception {
    Feed feed = client.feed("/a");
    BlockingQueue<Batch> seen = new LinkedBlockingQueue<>();
    var loop =
        inThread(
            () -> {
              feed.forEach(seen::add);
              return "ended";
            });
    assertEquals(List.of(), next(seen).changes());
    feed.close();
    assertEquals("ended", loop.get(30, SECONDS));
    assertThrows(ClosedException.class, () -> feed.poll(TIMEOUT));
  }

  @Test
  void aCallbackMayWaitForAnotherThreadThatPolls(Client client) throws Exception {
    Feed feed = client.feed("/n");
    feed.poll(TIMEOUT);
    CompletableFuture<Batch> second =
        feed.pollAsync(TIMEOUT)
            .thenApply(first -> CompletableFuture.supplyAsync(() -> feed.poll(TIMEOUT)).join());
    client.create("/n", bytes("0"));
    client.set("/n", bytes("1"));
    assertEquals(List.of("DATA_CHANGED /n 1"), lines(second.get(30, SECONDS)));
  }

  @Test
  void aCancelledPollLosesNoChange(Client client) throws Exception {
    Feed feed = client.async().feed("/n").get(30, SECONDS);
    client.create("/n", bytes("0"));
    List<Change> seen = new ArrayList<>();
    for (int number = 1; number < 200; number++) {
      CompletableFuture<Batch> waiting = feed.pollAsync(TIMEOUT);
      client.set("/n", bytes("" + number));
      if (!waiting.cancel(false)) {
        seen.addAll(waiting.get().changes());
      }
    }
    while (seen.size() < 200) {
      seen.addAll(feed.poll(TIMEOUT).changes());
    }
    assertEquals(
        IntStream.range(0, 200).mapToObj(String::valueOf).toList(),
        seen.stream().map(Change::text).toList());
  }

  @Test
  void aConfigListsItsValuesAndGoesBackToOne(Client client) throws Exception {
    Config<Integer> config = client.config("/n", Codec.of(String::valueOf, Integer::valueOf), 0);
    client.create("/n", bytes("01"));
    client.set("/n", bytes("broken"));
    config.set(2);
    List<Revision<Integer>> history = config.history(10);
    assertEquals(List.of(1, 2), history.stream().map(Revision::value).toList());
    assertEquals(history.subList(1, 2), config.historyAsync(1).get(30, SECONDS));

    assertThrows(IllegalArgumentException.class, () -> config.rollback(history.get(1).zxid() + 1));
    assertThrows(HistoryTrimmedException.class, () -> config.rollback(1));
    assertEquals(1, config.rollback(history.get(0).zxid()));
    assertEquals(1, config.value());
    assertEquals("01", client.get("/n").text());
  }

  @Test
  void aSubtreeReportsItsDifferences(Client client) throws Exception {
    client.create("/a/n", bytes("old"), PARENTS);
    BlockingQueue<Diff<Node>> diffs = new LinkedBlockingQueue<>();
    client.subtree("/a").onChange(Diff.listener(diffs::add));
    assertEquals(Set.of("/a", "/a/n"), next(diffs).added().keySet());
    client.set("/a/n", bytes("new"));
    Diff.Changed<Node> changed = next(diffs).changed().get("/a/n");
    assertEquals(List.of("old", "new"), List.of(changed.before().text(), changed.after().text()));
    client.delete("/a/n");
    assertEquals("new", next(diffs).removed().get("/a/n").text());
  }

  @Test
  void theDifferenceOfTwoTreesIsThatOfTheirCopies() {
    Random random = new Random(1);
    SortedTree<Integer> tree = new SortedTree<>();
    for (int round = 0; round < 500; round++) {
      SortedTree<Integer> before = tree;
      for (int left = random.nextInt(10); left > 0; left--) {
        String key = "k" + random.nextInt(300);
        tree = random.nextInt(3) == 0 ? tree.without(key) : tree.with(key, random.nextInt(3));
      }
      assertEquals(
          Diff.between(new TreeMap<>(before), new TreeMap<>(tree)), Diff.between(before, tree));
      assertTrue(tree.notSharedWith(before).size() < 150);
    }
  }
}
