package io.covey;

import java.time.Duration;
import java.util.List;
import java.util.Objects;
import java.util.Optional;

/** An election, and the name that this process uses as a candidate in it. */
public final class Election implements AutoCloseable {
  /**
   * What a leader does during one term.
   *
   * @param <E> the checked exception that it may throw
   */
  @FunctionalInterface
  public interface Work<E extends Exception> {
    /** Does the leader's work, and returns soon after the hold is lost. */
    void run(Hold term) throws E;
  }

  private final Connection connection;
  private final Candidate candidate;

  Election(Connection connection, String path, String name) {
    this.connection = connection;
    candidate = new Candidate(connection, path, name);
  }

  /** Becomes a candidate, and waits until this process is the leader. Close the hold to resign. */
  public Hold lead(Duration timeout) {
    return connection.run(candidate.lead(timeout));
  }

  /**
   * Waits to lead, does the work on this thread, resigns, and queues again. This returns once the
   * election or its client is closed.
   *
   * <p>A {@link CoveyException} from work whose term is over only ends that term. Any other
   * exception resigns and is thrown from here.
   *
   * @throws InterruptException if the thread is interrupted
   */
  public <E extends Exception> void run(Work<E> work) throws E {
    Objects.requireNonNull(work, "work");
    while (candidate.isRunning()) {
      Candidate.Turn turn = candidate.newTurn();
      try {
        Hold term = connection.run(turn.lead());
        if (turn.begin(term)) {
          work.run(term);
        }
      } catch (CoveyException e) {
        if (!turn.excuses(e)) {
          throw e;
        }
      } finally {
        turn.end();
      }
    }
  }

  /** Returns the current leader. This does not make the process a candidate. */
  public Optional<Leader> leader() {
    return candidate.leader().run(connection);
  }

  /** Returns the candidates in order, beginning with the leader. */
  public List<Contender> participants() {
    return connection.run(candidate.participants());
  }

  /** Opens a view of the current leader. This does not make the process a candidate. */
  public View<Optional<Leader>> watch() {
    return connection.run(candidate.watch());
  }

  /**
   * Ends {@link #run}, and does not wait for it. Work that is under way loses its hold at once. To
   * let the work end first, interrupt its thread instead. An election that never runs need not be
   * closed.
   */
  @Override
  public void close() {
    candidate.close();
  }
}
