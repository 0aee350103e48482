package io.covey;

import static io.covey.Abi.utf8;

import java.time.Duration;
import java.util.List;
import java.util.Objects;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.function.Supplier;

/** What {@link Election} and {@link AsyncElection} share: the requests, and the loop's rules. */
final class Candidate {
  final Connection connection;

  private final String path;
  private final String name;
  private final Set<Turn> turns = ConcurrentHashMap.newKeySet();
  private volatile boolean closed;

  Candidate(Connection connection, String path, String name) {
    this.connection = connection;
    this.path = path;
    this.name = name;
  }

  Call<Hold> lead(Duration timeout) {
    return Hold.acquire(connection, (queue, tag, out) -> queueUp(timeout, queue, tag, out));
  }

  Steps<Optional<Leader>> leader() {
    return new ZnodeCalls(connection, null).sync().andThen(() -> watch().then(Candidate::readOnce));
  }

  Call<List<Contender>> participants() {
    return Contender.list(connection, path);
  }

  Call<View<Optional<Leader>>> watch() {
    return View.open(
        connection,
        (queue, tag, out) ->
            Native.covey_election_watch(
                connection.handle, utf8(path), Call.TRY_ONCE, queue, tag, out),
        ViewEntries.byPath(Candidate::readLeader, all -> all.values().stream().findFirst()));
  }

  /** Returns whether the loop goes on, which it does until the election or its client closes. */
  boolean isRunning() {
    return !closed && !connection.isClosed();
  }

  Turn newTurn() {
    return new Turn();
  }

  void close() {
    closed = true;
    turns.forEach(Turn::stop);
  }

  private int queueUp(Duration timeout, long queue, long tag, long[] outRequest) {
    return Native.covey_election_lead(
        connection.handle, utf8(path), utf8(name), Abi.millis(timeout), queue, tag, outRequest);
  }

  private static <T> Steps<T> readOnce(Supplier<View<T>> opened) {
    View<T> view = opened.get();
    T value = view.value();
    view.discard();
    return Steps.done(value);
  }

  private static Leader readLeader(long entry) {
    Node node = ViewEntries.node(entry);
    return new Leader(Objects.requireNonNullElse(node.text(), ""), node.stat().czxid());
  }

  /** One turn of the loop: a wait, and the term that follows. Closing the election ends either. */
  final class Turn {
    private volatile long request;
    private volatile Hold term;

    Call<Hold> lead() {
      return Hold.acquire(
          connection,
          (queue, tag, out) -> {
            int status = queueUp(Covey.FOREVER, queue, tag, out);
            request = out[0];
            turns.add(this);
            if (closed) {
              stop();
            }
            return status;
          });
    }

    /** Returns whether the work should run. */
    boolean begin(Hold granted) {
      term = granted;
      return !closed;
    }

    /** Returns whether a failure only shows that the term, or the whole loop, is over. */
    boolean excuses(Throwable failure) {
      if (term == null) {
        return failure instanceof CoveyException && !isRunning();
      }
      return failure instanceof CoveyException && !term.isHeld();
    }

    /** Resigns, without waiting for the servers. */
    void end() {
      turns.remove(this);
      stop();
    }

    private void stop() {
      Native.covey_request_cancel(request);
      if (term != null) {
        term.discard();
      }
    }
  }
}
