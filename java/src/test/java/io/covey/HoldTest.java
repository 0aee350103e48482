package io.covey;

import static io.covey.Support.TIMEOUT;
import static io.covey.Support.assertMentions;
import static io.covey.Support.bytes;
import static io.covey.Support.eventually;
import static io.covey.Support.failureOf;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertFalse;
import static org.junit.jupiter.api.Assertions.assertInstanceOf;
import static org.junit.jupiter.api.Assertions.assertThrows;
import static org.junit.jupiter.api.Assertions.assertTrue;

import io.covey.junit.CoveyExtension;
import java.time.Duration;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.TimeUnit;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.ExtendWith;

@ExtendWith(CoveyExtension.class)
@SuppressWarnings("try")
class HoldTest {
  @Test
  void aLockAdmitsOneAtATime(Client first, Client second) {
    Hold old = first.lock("/job", TIMEOUT);
    assertThrows(TimedOutException.class, () -> second.lock("/job", Duration.ZERO));
    assertThrows(TimedOutException.class, () -> second.sharedLock("/job", Duration.ofMillis(50)));
    CompletableFuture<Hold> waiting = second.async().lock("/job", Covey.FOREVER);
    old.close();
    assertTrue(waiting.join().token() > old.token());
    assertThrows(LockLostException.class, old::check);
    assertThrows(LockLostException.class, () -> first.fenced(old).create("/late"));
    assertMentions("released", old.lost().toCompletableFuture().join());
    old.close();
  }

  @Test
  void readersShareAndSemaphoresCount(Client client) {
    client.sharedLock("/job", TIMEOUT);
    client.sharedLock("/job", Duration.ZERO);
    assertThrows(TimedOutException.class, () -> client.lock("/job", Duration.ZERO));

    Hold permit = client.semaphore("/pool", 2, TIMEOUT);
    client.semaphore("/pool", 2, TIMEOUT);
    assertThrows(TimedOutException.class, () -> client.semaphore("/pool", 2, Duration.ZERO));
    permit.close();
    assertTrue(client.semaphore("/pool", 2, Duration.ZERO).isHeld());
  }

  @Test
  void aLostHoldSaysSoAndFencesItsWrites(LocalCluster cluster, Client client, Client other) {
    Hold hold = client.lock("/job", TIMEOUT);
    client.fenced(hold).create("/cursor", bytes("1"));
    assertThrows(IllegalArgumentException.class, () -> other.fenced(hold).delete("/cursor"));

    cluster.expire(client);
    assertFalse(hold.lost().toCompletableFuture().join().isEmpty());
    assertThrows(LockLostException.class, hold::check);
    assertThrows(LockLostException.class, () -> client.fenced(hold).set("/cursor", bytes("2")));
    assertThrows(LockLostException.class, hold::close);
    hold.close();
    assertEquals("1", client.get("/cursor").text());
  }

  @Test
  void aHolderThatIsCutOffHearsFirst(LocalCluster cluster, Client rival) {
    try (Client holder =
        Covey.builder(cluster.address()).sessionTimeout(Duration.ofSeconds(4)).connect()) {
      CompletableFuture<String> lost = holder.lock("/job", TIMEOUT).lost().toCompletableFuture();
      try (var cut = cluster.partition(List.of(), holder)) {
        rival.lock("/job", TIMEOUT);
        assertTrue(lost.isDone());
      }
    }
  }

  @Test
  void aLossOvertakesBusyListenersAndFutures(LocalCluster cluster) throws Exception {
    CompletableFuture<Void> gate = new CompletableFuture<>();
    try (Client client = Covey.builder(cluster.address()).executor(task -> {}).connect()) {
      Hold hold = client.lock("/job", TIMEOUT);
      client.watch("/poke", event -> gate.join());
      client.create("/poke");
      var lost = hold.lost().toCompletableFuture();
      client.delete(hold.node());
      assertFalse(lost.get(TIMEOUT.toSeconds(), TimeUnit.SECONDS).isEmpty());
    } finally {
      gate.complete(null);
    }
  }

  @Test
  void aHoldSurvivesFailover(LocalCluster cluster, Client client) {
    try (Hold hold = client.lock("/job", TIMEOUT)) {
      cluster.kill(cluster.leader());
      client.fenced(hold).create("/after");
      hold.check();
    }
  }

  @Test
  void withLockReleasesWhenTheWorkEnds(Client client) {
    AsyncClient async = client.async();
    CompletableFuture<String> work = new CompletableFuture<>();
    CompletableFuture<Hold> begun = new CompletableFuture<>();
    CompletableFuture<String> result =
        async.withLock("/job", TIMEOUT, hold -> begun.complete(hold) ? work : null);
    begun.join().check();
    work.complete("sent");
    assertEquals("sent", result.join());
    assertEquals(0, Support.nodesUnder(client, "/job"));

    var thrown = async.withLock("/job", TIMEOUT, hold -> async.fenced(null).delete("/a"));
    assertInstanceOf(NullPointerException.class, failureOf(thrown));
    assertEquals(0, Support.nodesUnder(client, "/job"));

    var lost =
        async.withLock(
            "/job", TIMEOUT, hold -> async.delete(hold.node()).thenCompose(gone -> hold.lost()));
    assertInstanceOf(LockLostException.class, failureOf(lost));
  }

  @Test
  void cancellingAFutureLeavesTheQueue(Client client) throws Exception {
    Hold hold = client.lock("/job", TIMEOUT);
    int holding = Support.nodesUnder(client, "/job");
    CompletableFuture<?> plain = client.async().lock("/job", Covey.FOREVER);
    CompletableFuture<?> wrapped = client.async().withLock("/job", Covey.FOREVER, Hold::lost);
    eventually(() -> Support.nodesUnder(client, "/job") == 3 * holding);
    plain.cancel(false);
    wrapped.cancel(false);
    eventually(() -> Support.nodesUnder(client, "/job") == holding);
    hold.close();

    for (int i = 0; i < 200; i++) { // Some are cancelled just as they are granted.
      CompletableFuture<Hold> racing = client.async().lock("/job", Covey.FOREVER);
      client.sync();
      if (!racing.cancel(false)) {
        racing.join().close();
      }
    }
    assertTrue(client.lock("/job", TIMEOUT).isHeld());
  }

  @Test
  void anElectionShowsItsLeader(Client first, Client second) {
    Election observer = second.election("/leader", "second");
    View<Optional<Leader>> view = observer.watch();
    assertEquals(Optional.empty(), view.value());
    try (Hold term = first.election("/leader", "first 😀").lead(TIMEOUT)) {
      assertEquals(Optional.of(new Leader("first 😀", term.token())), observer.leader());
      assertEquals("first 😀", view.await(Optional::isPresent, TIMEOUT).get().name());
      assertThrows(TimedOutException.class, () -> observer.lead(Duration.ZERO));
    }
    view.await(Optional::isEmpty, TIMEOUT);
  }

  @Test
  void partiesEnterAndLeaveABarrierTogether(Client first, Client second) {
    assertThrows(TimedOutException.class, () -> first.barrier("/b", 2, Duration.ofMillis(100)));
    CompletableFuture<Barrier> early = first.async().barrier("/b", 2, TIMEOUT);
    Barrier late = second.barrier("/b", 2, TIMEOUT);
    CompletableFuture<Void> left = early.join().closeAsync();
    first.sync();
    assertFalse(left.isDone());
    late.close();
    left.join();

    CompletableFuture<Barrier> staying = first.async().barrier("/b", 2, TIMEOUT);
    try (Barrier failed = second.barrier("/b", 2, TIMEOUT)) {
      staying.join();
      failed.withdraw();
    }
    staying.join().close();
  }

  @Test
  void aHoldStoresItsHoldersName(LocalCluster cluster, Client unnamed) {
    String byDefault = unnamed.get(unnamed.lock("/default", TIMEOUT).node()).text();
    assertTrue(byDefault.endsWith(":" + ProcessHandle.current().pid()), byDefault);
    try (Client client = Covey.builder(cluster.address()).holderName("mailer-7").connect()) {
      assertEquals("mailer-7", client.get(client.lock("/lock", TIMEOUT).node()).text());
      assertEquals("mailer-7", client.get(client.sharedLock("/shared", TIMEOUT).node()).text());
      assertEquals("mailer-7", client.get(client.semaphore("/pool", 2, TIMEOUT).node()).text());
    }
  }

  @Test
  void aNegativeTimeoutHasPassed(Client client) {
    client.lock("/job", Duration.ofMillis(-1));
    assertThrows(TimedOutException.class, () -> client.lock("/job", Duration.ofMillis(-1)));
  }
}
