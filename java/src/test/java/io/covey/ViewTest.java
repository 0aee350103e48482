package io.covey;

import static io.covey.CreateOption.PARENTS;
import static io.covey.Support.TIMEOUT;
import static io.covey.Support.assertStatus;
import static io.covey.Support.bytes;
import static io.covey.Support.eventually;
import static io.covey.Support.inThread;
import static io.covey.Support.next;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertThrows;
import static org.junit.jupiter.api.Assertions.assertTrue;

import io.covey.junit.CoveyExtension;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.SortedMap;
import java.util.concurrent.BlockingQueue;
import java.util.concurrent.LinkedBlockingQueue;
import java.util.function.Supplier;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.ExtendWith;

@ExtendWith(CoveyExtension.class)
@SuppressWarnings("try")
class ViewTest {
  private static final Codec<Integer> NUMBER = Codec.of(String::valueOf, Integer::valueOf);

  @Test
  void configNeedsAValueOrAFallback(Client client) {
    assertThrows(NoNodeException.class, () -> client.config("/config/n", NUMBER));
    Config<Integer> config = client.config("/config/n", NUMBER, 7);
    assertEquals(7, config.value());
    assertEquals(Optional.empty(), client.exists("/config/n"));
    assertEquals(8, config.update(n -> n + 1));
    assertEquals(8, config.value());

    client.set("/config/n", bytes("\"text\""));
    assertStatus(Status.INVALID_JSON, () -> client.config("/config/n", NUMBER));
  }

  @Test
  void configKeepsItsLastGoodValue(Client client) throws Exception {
    Config<Integer> config = client.config("/n", NUMBER, 0);
    config.set(1);
    assertEquals(1, config.value());
    for (String bad : List.of("{broken", "\"not a number\"")) {
      client.set("/n", bytes(bad));
      eventually(() -> config.error().isPresent());
      assertEquals(1, config.value());
      config.set(1);
      assertEquals(Optional.empty(), config.error());
    }
    assertStatus(Status.INVALID_JSON, () -> config.set(null));
    assertStatus(Status.INVALID_JSON, () -> client.config("/n", Codec.JSON).set("{broken"));
    assertEquals("1", client.get("/n").text());
  }

  @Test
  void concurrentUpdatesAllCount(LocalCluster cluster) {
    Supplier<Config<Integer>> adder =
        () -> {
          Config<Integer> config = cluster.client().config("/n", NUMBER, 0);
          IntStream.range(0, 25).forEach(i -> config.update(n -> n + 1));
          return config;
        };
    for (var done : Stream.generate(() -> inThread(adder)).limit(4).toList()) {
      assertEquals(100, done.join().await(n -> n >= 100, TIMEOUT));
    }
  }

  @Test
  void listenersStartWithTheCurrentValue(Client client) throws Exception {
    Config<Integer> config = client.config("/n", NUMBER, 0);
    BlockingQueue<Integer> seen = new LinkedBlockingQueue<>();
    BlockingQueue<Integer> seenLater = new LinkedBlockingQueue<>();
    try (Subscription subscription = config.onChange(seen::add)) {
      assertEquals(0, next(seen));
      config.set(1);
      assertEquals(1, next(seen));
    }
    config.set(2);
    config.onChange(seenLater::add);
    assertEquals(2, next(seenLater));
    assertEquals(List.of(), List.copyOf(seen));
    assertThrows(TimedOutException.class, () -> config.await(n -> n < 0, Duration.ofMillis(60)));
  }

  @Test
  void aRegistrationOutlivesItsSession(LocalCluster cluster, Client worker, Client user)
      throws Exception {
    View<List<Instance>> peers = user.registry().watch("mail");
    Map<String, String> meta = Map.of("zone", "a\0😀");
    try (Registration self = worker.registry().register("mail", "10.0.0.5", 8080, meta)) {
      List<Instance> expected = List.of(new Instance("mail", self.id(), "10.0.0.5", 8080, meta));
      peers.await(expected::equals, TIMEOUT);

      long old = worker.sessionId();
      cluster.expire(worker);
      String node = "/services/mail/" + self.id();
      eventually(() -> user.exists(node).filter(s -> s.ephemeralOwner() != old).isPresent());
      peers.await(expected::equals, TIMEOUT);
    }
    peers.await(List::isEmpty, TIMEOUT);
  }

  @Test
  void aSubtreeServesItsLastValueThroughAnOutage(LocalCluster cluster, Client client)
      throws Exception {
    client.create("/t/a", bytes("1"), PARENTS);
    View<SortedMap<String, Node>> tree = client.subtree("/t");
    assertEquals(Set.of("/t", "/t/a"), tree.value().keySet());
    client.transaction(Op.delete("/t/a"), Op.create("/t/b", bytes("2")));
    tree.await(nodes -> nodes.keySet().equals(Set.of("/t", "/t/b")), TIMEOUT);

    LocalCluster.Server[] all = cluster.servers().toArray(LocalCluster.Server[]::new);
    cluster.kill(all);
    eventually(tree::stale);
    assertEquals("2", tree.value().get("/t/b").text());
    cluster.restart(all);
    eventually(() -> !tree.stale());

    tree.close();
    assertTrue(tree.stale());
    assertEquals("2", tree.value().get("/t/b").text());
    assertThrows(ClosedException.class, () -> tree.await(Map::isEmpty, TIMEOUT));
  }
}
