package io.covey;

import static io.covey.Support.TIMEOUT;
import static io.covey.Support.bytes;
import static io.covey.Support.eventually;
import static io.covey.Support.failureOf;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertInstanceOf;

import io.covey.junit.CoveyExtension;
import java.io.IOException;
import java.time.Duration;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.Callable;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.atomic.AtomicReference;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.ExtendWith;

@ExtendWith(CoveyExtension.class)
@SuppressWarnings("try")
class RegistryTest {
  @BeforeAll
  static void shareOneCluster(LocalCluster cluster) {}

  @Test
  void peersSeeAnInstanceOnlyWhileItsCheckPasses(Client client) throws Exception {
    CompletableFuture<Boolean> hang = new CompletableFuture<>();
    AtomicReference<Callable<Boolean>> check = new AtomicReference<>(() -> true);
    RegisterOption checked = RegisterOption.check(() -> check.get().call(), Duration.ofMillis(50));
    Instance instance = new Instance("checked", "one", "10.0.0.5", 25, Map.of());
    List<Callable<Boolean>> failures =
        List.of(
            () -> false,
            () -> {
              throw new IOException("thrown on purpose");
            },
            hang::join);
    try (Peers peers = client.registry().watch("checked");
        Registration self = client.registry().register(instance, checked)) {
      for (Callable<Boolean> failure : failures) {
        check.set(() -> true);
        peers.await(List.of(instance)::equals, TIMEOUT);
        check.set(failure);
        peers.await(List::isEmpty, TIMEOUT);
      }
      check.set(() -> true);
      hang.complete(true);
      peers.await(List.of(instance)::equals, TIMEOUT);
    }
    eventually(
        () ->
            Thread.getAllStackTraces().keySet().stream()
                .noneMatch(thread -> thread.getName().equals("covey-health")));
  }

  @Test
  void everyPickerSkipsWhatIsDisabledOrDown(Client client) {
    AsyncRegistry registry = client.async().registry("/picked");
    Instance one = new Instance("mail", "one", "10.0.0.5", 25, Map.of("weight", "3"));
    Instance two = new Instance("mail", "two", "10.0.0.6", 25, Map.of());
    registry.register(one).join();
    Registration second = registry.register(two, RegisterOption.DISABLED).join();
    Peers peers = registry.watch("mail").join();
    assertEquals(Set.of(Optional.of(one)), picks(peers));
    peers.markDown(one);
    assertEquals(Set.of(Optional.empty()), picks(peers));

    second.updateAsync(Map.of("zone", "b"), true).join();
    Instance updated = peers.awaitAsync(all -> all.size() == 2, TIMEOUT).join().get(1);
    assertEquals(Map.of("zone", "b"), updated.meta());
    assertEquals(Set.of(Optional.of(updated)), picks(peers));
    assertEquals(List.of("mail"), registry.services().join());
  }

  @Test
  void anAsyncWaitEndsWithItsTimeoutOrItsView(Client client) {
    View<Optional<Node>> view = client.async().node("/awaited").join();
    var late = view.awaitAsync(Optional::isPresent, Duration.ofMillis(50));
    assertInstanceOf(TimedOutException.class, failureOf(late));
    var present = view.awaitAsync(Optional::isPresent, Covey.FOREVER);
    try (KeptNode kept = client.keep("/awaited", bytes("1"))) {
      assertEquals("1", present.join().get().text());
    }
    var never = view.awaitAsync(node -> false, Covey.FOREVER);
    view.close();
    assertInstanceOf(ClosedException.class, failureOf(never));
  }

  private static Set<Optional<Instance>> picks(Peers peers) {
    return new HashSet<>(
        List.of(peers.pick(), peers.pickRandom(), peers.pickWeighted(), peers.pickByKey("key")));
  }
}
