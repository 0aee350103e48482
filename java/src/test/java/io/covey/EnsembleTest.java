package io.covey;

import static io.covey.Support.TIMEOUT;
import static io.covey.Support.assertMentions;
import static io.covey.Support.assertStatus;
import static io.covey.Support.bytes;
import static io.covey.Support.eventually;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertFalse;
import static org.junit.jupiter.api.Assertions.assertThrows;

import io.covey.LocalCluster.Server;
import java.time.Duration;
import java.util.List;
import org.junit.jupiter.api.Test;

/** Clients of an ensemble that changes its members or loses its quorum. */
class EnsembleTest {
  private static final String SUPER_DIGEST = "super:D/InIHSb7yEEbrWz8b9l71RjZJU=";

  @Test
  void theSuperUserRemovesAMemberAndAddsItAgain() {
    ClusterBuilder builder =
        LocalCluster.builder()
            .setting("reconfigEnabled", "true")
            .setting("DigestAuthenticationProvider.superDigest", SUPER_DIGEST);
    try (LocalCluster cluster = builder.start()) {
      Client admin = cluster.client(cluster.leader());
      admin.authenticate("digest", "super:test");
      Server member = cluster.followers().get(0);
      int id = member.id();
      Node before = admin.get("/zookeeper/config");
      String line =
          before.text().lines().filter(l -> l.startsWith("server." + id)).findAny().orElseThrow();

      long version = before.stat().mzxid();
      assertFalse(admin.reconfigure(List.of(), List.of(id), version).text().contains(line));
      String observer = line.replace("participant", "observer") + ";" + member.address();
      assertThrows(
          ConflictException.class, () -> admin.reconfigure(List.of(observer), List.of(), version));
      Node after =
          admin.async().reconfigure(List.of(observer), List.of(), Covey.ANY_VERSION).join();
      assertMentions(observer, after.text());
      assertEquals(after, admin.get("/zookeeper/config"));
    }
  }

  @Test
  void withoutAQuorumAClientMayReadButHoldsNothing() throws InterruptedException {
    ClusterBuilder builder =
        LocalCluster.builder()
            .setting("readonlymode.enabled", "true")
            .setting("leaderlessGraceMs", "100");
    try (LocalCluster cluster = builder.start();
        Client client = Covey.builder(cluster.address()).allowReadOnly().connect()) {
      List<Server> servers = cluster.servers();
      client.create("/mine", bytes("yes"), CreateOption.EPHEMERAL);
      Hold hold = client.lock("/job", TIMEOUT);
      cluster.client(servers.get(0)).sync();

      cluster.kill(servers.get(1), servers.get(2));
      eventually(() -> client.state() == State.READ_ONLY);
      assertEquals("yes", client.get("/mine").text());
      assertThrows(LockLostException.class, hold::close);
      assertStatus(Status.READ_ONLY, () -> client.create("/new"));
      assertStatus(Status.READ_ONLY, () -> client.lock("/free", Duration.ofMillis(100)));

      cluster.restart(servers.get(1));
      client.lock("/job", TIMEOUT).close();
      assertEquals(client.sessionId(), client.get("/mine").stat().ephemeralOwner());
    }
  }
}
