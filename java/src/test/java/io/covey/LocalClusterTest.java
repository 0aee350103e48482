package io.covey;

import static io.covey.Support.assertMentions;
import static io.covey.Support.inThread;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertFalse;
import static org.junit.jupiter.api.Assertions.assertNotEquals;
import static org.junit.jupiter.api.Assertions.assertThrows;
import static org.junit.jupiter.api.Assertions.assertTrue;

import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

@SuppressWarnings("try")
class LocalClusterTest {
  @Test
  void theMajorityKeepsServing() {
    try (LocalCluster cluster = LocalCluster.start(3)) {
      LocalCluster.Server old = cluster.leader();
      try (var cut = cluster.partition(List.of(old))) {
        assertNotEquals(old, cluster.leader());
      }
      LocalCluster.Server leader = cluster.leader();
      try (var frozen = cluster.pause(old)) {
        cluster.client(cluster.leader()).create("/alive");
      }
      cluster.kill(old);
      assertTrue(cluster.pid(old).isEmpty());
      cluster.restart(old);
      assertTrue(cluster.client(old).exists("/alive").isPresent());
      assertEquals(2, cluster.followers().size());
      assertFalse(cluster.log(leader).isEmpty());
    }
  }

  @Test
  void dozensStartAtOnceFromThreadsThatThenEnd() {
    var starting = Stream.generate(() -> inThread(() -> LocalCluster.start(3))).limit(24).toList();
    List<LocalCluster> clusters = starting.stream().map(CompletableFuture::join).toList();
    try {
      clusters.forEach(cluster -> assertEquals("/mine", cluster.client().create("/mine")));
    } finally {
      clusters.forEach(LocalCluster::close);
    }
    assertFalse(Files.exists(clusters.get(0).servers().get(0).dataDirectory()));
  }

  @Test
  void aFailedStartCarriesTheServersLog() {
    long before = ProcessHandle.current().children().count();
    ClusterBuilder builder = LocalCluster.builder().setting("tickTime", "soon");
    assertMentions("tickTime", assertThrows(CoveyException.class, builder::start).getMessage());
    assertEquals(before, ProcessHandle.current().children().count());
    assertThrows(RuntimeException.class, () -> LocalCluster.start(0));
  }

  @Test
  void keepsTheDirectoryThatItIsGiven(@TempDir Path directory) {
    ClusterBuilder builder =
        LocalCluster.builder()
            .servers(1)
            .directory(directory)
            .setting("extendedTypesEnabled", "true");
    try (LocalCluster cluster = builder.start()) {
      cluster.client().create("/kept", CreateOption.ttl(Duration.ofHours(1)));
    }
    try (LocalCluster cluster = builder.start()) {
      assertTrue(cluster.client().exists("/kept").isPresent());
    }
  }
}
