package io.covey;

import static io.covey.Support.TIMEOUT;
import static io.covey.Support.assertMentions;
import static io.covey.Support.eventually;
import static io.covey.Support.failureOf;
import static io.covey.Support.inThread;
import static io.covey.Support.next;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertInstanceOf;
import static org.junit.jupiter.api.Assertions.assertThrows;
import static org.junit.jupiter.api.Assertions.assertTrue;

import io.covey.junit.CoveyExtension;
import java.io.IOException;
import java.time.Duration;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.BlockingQueue;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.LinkedBlockingQueue;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.ExtendWith;

/** The leader loop, and the options of locks. */
@ExtendWith(CoveyExtension.class)
@SuppressWarnings("try")
class ElectionTest {
  @BeforeAll
  static void shareOneCluster(LocalCluster cluster) {}

  @Test
  void theLoopQueuesAgainUntilItIsClosed(LocalCluster cluster, Client client) throws Exception {
    BlockingQueue<Hold> terms = new LinkedBlockingQueue<>();
    Election election = client.election("/again", "me");
    CompletableFuture<Void> loop =
        run(
            election,
            term -> {
              terms.add(term);
              term.lost().toCompletableFuture().join();
              client.fenced(term).create("/never");
            });
    Hold first = next(terms);
    cluster.expire(client);
    assertTrue(next(terms).token() > first.token());
    election.close();
    loop.join();
    eventually(() -> election.participants().isEmpty());
    assertEquals(Optional.empty(), client.exists("/never"));
  }

  @Test
  void aWaitingLoopEndsWithItsElectionOrItsClient(Client leader, Client client) throws Exception {
    Election observer = leader.election("/waiting", "leader");
    observer.lead(TIMEOUT);
    Election blocking = client.election("/waiting", "blocking");
    AsyncElection async = client.async().election("/waiting", "async");
    List<CompletableFuture<Void>> closed =
        List.of(run(blocking, term -> {}), async.run(Hold::lost));
    CompletableFuture<Void> cancelled = client.async().election("/waiting", "c").run(Hold::lost);
    CompletableFuture<Void> last = run(client.election("/waiting", "last"), term -> {});
    eventually(() -> observer.participants().size() == 5);

    blocking.close();
    async.close();
    cancelled.cancel(false);
    closed.forEach(CompletableFuture::join);
    eventually(() -> observer.participants().size() == 2);
    assertEquals(
        List.of("leader", "last"), observer.participants().stream().map(Contender::name).toList());
    client.async().close().join();
    last.join();
  }

  @Test
  void failedWorkResignsAndEndsTheLoop(Client client) throws Exception {
    Election election = client.election("/failed", "me");
    assertThrows(
        IOException.class,
        () ->
            election.run(
                term -> {
                  throw new IOException("the work failed");
                }));
    assertThrows(NoNodeException.class, () -> election.run(term -> client.get("/absent")));
    assertThrows(
        InterruptException.class, () -> election.run(term -> Thread.currentThread().interrupt()));
    assertTrue(Thread.interrupted());

    AsyncElection async = client.async().election("/failed", "me");
    assertInstanceOf(
        NoNodeException.class, failureOf(async.run(term -> client.async().get("/absent"))));
    eventually(() -> async.leader().join().isEmpty());
  }

  @Test
  void aCancelledLoopKeepsItsTermUntilTheWorkEnds(Client client) throws Exception {
    BlockingQueue<Hold> terms = new LinkedBlockingQueue<>();
    CompletableFuture<Void> work = new CompletableFuture<>();
    CompletableFuture<Void> loop =
        client.async().election("/kept", "me").run(term -> terms.add(term) ? work : null);
    Hold term = next(terms);
    loop.cancel(false);
    term.check();
    work.complete(null);
    eventually(() -> client.contenders("/kept").isEmpty());
    assertEquals(List.of(), List.copyOf(terms));
  }

  @Test
  void aLockIsReentrantOnlyForItsThread(Client client) {
    try (Hold outer = client.lock("/thread", TIMEOUT, LockOption.REENTRANT)) {
      try (Hold inner = client.lock("/thread", Duration.ZERO, LockOption.REENTRANT)) {
        assertEquals(outer.token(), inner.token());
      }
      outer.check();
      var other = inThread(() -> client.lock("/thread", Duration.ZERO, LockOption.REENTRANT));
      assertInstanceOf(TimedOutException.class, failureOf(other));
    }
    assertEquals(List.of(), client.contenders("/thread"));
  }

  @Test
  void futuresReenterThroughAnOwner(Client client) {
    AsyncClient async = client.async();
    Throwable refused = failureOf(async.lock("/owner", TIMEOUT, LockOption.REENTRANT));
    assertMentions("newOwner", refused.getMessage());

    LockOption owner = LockOption.newOwner();
    Hold outer = async.lock("/owner", TIMEOUT, owner, LockOption.name("transfer")).join();
    assertEquals(outer.token(), async.lock("/owner", Duration.ZERO, owner).join().token());
    var other = async.lock("/owner", Duration.ZERO, LockOption.newOwner());
    assertInstanceOf(TimedOutException.class, failureOf(other));
    assertEquals(
        List.of(new Contender("transfer", outer.token(), true, false, outer.node())),
        client.contenders("/owner"));
  }

  @Test
  void aNulCannotTurnOnePathIntoTwo(Client client) {
    assertThrows(IllegalArgumentException.class, () -> client.lock("/a\0/b", TIMEOUT));
    assertThrows(IllegalArgumentException.class, () -> client.lock(List.of(), TIMEOUT));
  }

  private static CompletableFuture<Void> run(
      Election election, Election.Work<RuntimeException> work) {
    return CompletableFuture.runAsync(() -> election.run(work), task -> new Thread(task).start());
  }
}
