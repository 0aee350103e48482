package io.covey;

import static io.covey.CreateOption.CONTAINER;
import static io.covey.CreateOption.EPHEMERAL;
import static io.covey.CreateOption.PARENTS;
import static io.covey.CreateOption.SEQUENTIAL;
import static io.covey.Support.assertMentions;
import static io.covey.Support.assertStatus;
import static io.covey.Support.bytes;
import static io.covey.Support.failureOf;
import static io.covey.Support.next;
import static org.junit.jupiter.api.Assertions.assertArrayEquals;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertInstanceOf;
import static org.junit.jupiter.api.Assertions.assertNull;
import static org.junit.jupiter.api.Assertions.assertThrows;
import static org.junit.jupiter.api.Assertions.assertTrue;

import io.covey.junit.CoveyExtension;
import java.time.Duration;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.BlockingQueue;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.LinkedBlockingQueue;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.ExtendWith;

@ExtendWith(CoveyExtension.class)
class ZnodeTest {
  @Test
  void createsReadsChangesAndDeletes(Client client) {
    assertEquals("/a/b", client.create("/a/b", bytes("one"), PARENTS));
    Node node = client.get("/a/b");
    assertEquals("one", node.text());
    assertEquals(3, node.stat().dataLength());
    assertEquals(node, client.get("/a/b"));
    assertEquals(Optional.of(node.stat()), client.exists("/a/b"));

    assertEquals(1, client.set("/a/b", bytes("two"), 0).version());
    assertThrows(ConflictException.class, () -> client.set("/a/b", bytes("three"), 0));
    assertThrows(NodeExistsException.class, () -> client.create("/a"));
    assertThrows(NotEmptyException.class, () -> client.delete("/a"));
    assertEquals(1, client.countDescendants("/a"));

    client.delete("/a/b", 1);
    assertEquals(Optional.empty(), client.exists("/a/b"));
    assertMentions(
        "/a/b", assertThrows(NoNodeException.class, () -> client.get("/a/b")).getMessage());
  }

  @Test
  void listsChildrenInPages(Client client) {
    Stream.of("d", "b", "e", "a", "c").forEach(name -> client.create("/p/" + name, PARENTS));
    assertEquals(List.of("a", "b"), client.childrenPage("/p", "", 2));
    assertEquals(List.of("c", "d"), client.async().childrenPage("/p", "b", 2).join());
    assertEquals(List.of("e"), client.childrenPage("/p", "d", 2));
    assertThrows(IllegalArgumentException.class, () -> client.childrenPage("/p", "", 0));
  }

  @Test
  void anOrdinaryUserCannotChangeTheMembers(Client client) {
    String members = client.get("/zookeeper/config").text();
    assertThrows(
        CoveyException.class, () -> client.reconfigure(List.of(), List.of(3), Covey.ANY_VERSION));
    assertEquals(members, client.get("/zookeeper/config").text());
  }

  @Test
  void deletesABranchAndNothingElse(Client client) {
    client.create("/ab");
    IntStream.range(0, 700)
        .mapToObj(i -> client.async().create("/a/" + i + "/leaf", PARENTS))
        .toList()
        .forEach(CompletableFuture::join);
    assertThrows(ConflictException.class, () -> client.deleteRecursively("/a", 7));
    assertThrows(IllegalArgumentException.class, () -> client.deleteRecursively("/"));
    assertEquals(1400, client.countDescendants("/a"));

    client.async().deleteRecursively("/a/0").join();
    try (Hold hold = client.lock("/ab", Support.TIMEOUT)) {
      client.fenced(hold).deleteRecursively("/a", 0);
    }
    assertEquals(List.of("ab", "zookeeper"), client.children("/"));
    assertThrows(NoNodeException.class, () -> client.deleteRecursively("/a"));
  }

  @Test
  void ephemeralNodesGoWithTheClient(Client owner, Client other) {
    assertEquals("/q/n-0000000000", owner.create("/q/n-", EPHEMERAL, SEQUENTIAL, PARENTS));
    assertEquals(List.of("/q/n-0000000000"), owner.ephemerals("/q"));
    assertEquals(owner.sessionId(), owner.get("/q/n-0000000000").stat().ephemeralOwner());
    owner.close();
    other.sync();
    assertEquals(List.of(), other.children("/q"));
  }

  @Test
  void keepsEveryByteAndTellsNullFromEmpty(Client client) {
    byte[] all = new byte[256];
    IntStream.range(0, all.length).forEach(i -> all[i] = (byte) i);
    client.create("/é中", all);
    client.create("/null", (byte[]) null);
    client.create("/empty");
    assertArrayEquals(all, client.get("/é中").data());
    assertNull(client.get("/null").data());
    assertArrayEquals(new byte[0], client.get("/empty").data());
    assertTrue(client.children("/").contains("é中"));
  }

  @Test
  void refusesBadArguments(Client client) {
    for (String path : List.of("", "a", "/a/", "/a//b", "/a\0b", "/\uD83D", "/\uDE00x", "/😀")) {
      assertThrows(IllegalArgumentException.class, () -> client.create(path), path);
    }
    assertThrows(IllegalArgumentException.class, () -> client.create("/a", CONTAINER, EPHEMERAL));
    assertThrows(IllegalArgumentException.class, () -> CreateOption.ttl(Duration.ZERO));
    assertThrows(NullPointerException.class, () -> client.get(null));
    assertThrows(TooLargeException.class, () -> client.create("/big", new byte[2 << 20]));
    assertEquals(State.CONNECTED, client.state());
  }

  @Test
  void transactionsApplyAllOrNothing(Client client) {
    List<OpResult> written =
        client.transaction(
            Op.create("/t", bytes("x")), Op.set("/t", bytes("y")), Op.create("/t/child", null));
    assertEquals("/t", written.get(0).path());
    assertEquals(1, written.get(1).stat().version());

    assertThrows(
        ConflictException.class,
        () -> client.transaction(Op.delete("/t/child"), Op.check("/t", 7)));

    List<OpResult> read = client.transaction(Op.get("/t"), Op.children("/t"), Op.get("/missing"));
    assertArrayEquals(bytes("y"), read.get(0).data());
    assertEquals(List.of("child"), read.get(1).children());
    assertEquals(Status.NO_NODE, read.get(2).status());
    assertThrows(
        IllegalArgumentException.class, () -> client.transaction(Op.get("/t"), Op.delete("/t")));
  }

  @Test
  void enforcesAccessControl(LocalCluster cluster, Client stranger) {
    try (Client owner =
        Covey.builder(cluster.address())
            .credential("digest", "ann:secret")
            .defaultAcl(Acl.CREATOR)
            .callTimeout(Covey.FOREVER)
            .connect()) {
      owner.create("/private", bytes("x"));
      assertTrue(owner.whoAmI().contains(new Identity("digest", "ann")));
      stranger.sync();
      assertStatus(Status.NO_AUTH, () -> stranger.get("/private"));
      stranger.authenticate("digest", "ann:secret");
      assertEquals("x", stranger.get("/private").text());

      List<Acl> readOnly = List.of(Acl.anyone(Permission.READ, Permission.ADMIN));
      assertEquals(1, owner.setAcl("/private", readOnly, 0).aversion());
      assertEquals(readOnly, owner.getAcl("/private").entries());
      assertStatus(Status.NO_AUTH, () -> owner.set("/private", bytes("y")));
    }
  }

  @Test
  void watchesReportChangesInOrder(Client client) throws Exception {
    BlockingQueue<WatchEvent> once = new LinkedBlockingQueue<>();
    BlockingQueue<WatchEvent> all = new LinkedBlockingQueue<>();
    client.exists("/w", client.watcher(once::add));
    Subscription branch = client.watchRecursively("/w", all::add);

    client.create("/w/x", PARENTS);
    client.delete("/w/x");
    assertEquals(new WatchEvent(WatchEvent.Kind.CREATED, "/w"), next(all));
    assertEquals(new WatchEvent(WatchEvent.Kind.CREATED, "/w/x"), next(all));
    assertEquals(new WatchEvent(WatchEvent.Kind.DELETED, "/w/x"), next(all));
    assertEquals(List.of(new WatchEvent(WatchEvent.Kind.CREATED, "/w")), List.copyOf(once));

    branch.close();
    client.watch("/w", once::add);
    once.clear();
    client.set("/w", bytes("x"));
    assertEquals(new WatchEvent(WatchEvent.Kind.DATA_CHANGED, "/w"), next(once));
    assertEquals(List.of(), List.copyOf(all));
  }

  @Test
  void aWriteWhoseReplyIsLostHappensOnce(LocalCluster cluster, Client client) {
    client.create("/q");
    cluster.dropNextReply(client);
    assertEquals("/q/0000000000", client.create("/q/", SEQUENTIAL));
    assertEquals(1, client.children("/q").size());
  }

  @Test
  void futuresTakeEffectInOrder(Client client) {
    client.async().create("/n");
    List<CompletableFuture<Stat>> writes =
        IntStream.range(0, 1000).mapToObj(i -> client.async().set("/n", bytes("" + i), i)).toList();
    assertEquals("999", client.async().get("/n").join().text());
    assertEquals(1000, writes.get(999).join().version());
    assertInstanceOf(NoNodeException.class, failureOf(client.async().get("/missing")));
    assertInstanceOf(IllegalArgumentException.class, failureOf(client.async().get("relative")));
  }

  @Test
  void explainsWhyItCannotConnect(LocalCluster cluster) {
    LocalCluster.Server dead = cluster.servers().get(0);
    cluster.kill(dead);
    ClientBuilder builder = Covey.builder(dead.address()).connectTimeout(Duration.ofMillis(200));
    assertMentions(
        dead.address(), assertThrows(UnavailableException.class, builder::connect).getMessage());
    builder.option("sesion_timeout_ms", "1");
    assertMentions(
        "sesion_timeout_ms",
        assertThrows(IllegalArgumentException.class, builder::connect).getMessage());
    assertThrows(IllegalArgumentException.class, () -> Covey.connect(""));
  }
}
