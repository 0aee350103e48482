package io.covey;

import java.time.Duration;
import java.util.List;
import java.util.Objects;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionException;
import java.util.concurrent.CompletionStage;
import java.util.function.Function;

/** The calls of an {@link Election}, in a form that returns futures. */
public final class AsyncElection implements AutoCloseable {
  private final Connection connection;
  private final Candidate candidate;

  AsyncElection(Connection connection, String path, String name) {
    this.connection = connection;
    candidate = new Candidate(connection, path, name);
  }

  /** Does what {@link Election#lead} does, without blocking. */
  public CompletableFuture<Hold> lead(Duration timeout) {
    return connection.submit(candidate.lead(timeout));
  }

  /**
   * Does what {@link Election#run} does, without blocking. A term ends when the work's stage
   * completes. Cancelling the future ends the loop, but work that has begun keeps its term.
   */
  public CompletableFuture<Void> run(Function<? super Hold, ? extends CompletionStage<?>> work) {
    Pending<Void> loop = new Pending<>();
    takeTurn(Objects.requireNonNull(work, "work"), loop);
    return loop.future;
  }

  /** Does what {@link Election#leader} does, without blocking. */
  public CompletableFuture<Optional<Leader>> leader() {
    return connection.submit(candidate::leader);
  }

  /** Does what {@link Election#participants} does, without blocking. */
  public CompletableFuture<List<Contender>> participants() {
    return connection.submit(candidate.participants());
  }

  /** Does what {@link Election#watch} does, without blocking. */
  public CompletableFuture<View<Optional<Leader>>> watch() {
    return connection.submit(candidate.watch());
  }

  /** Does what {@link Election#close} does. */
  @Override
  public void close() {
    candidate.close();
  }

  private void takeTurn(
      Function<? super Hold, ? extends CompletionStage<?>> work, Pending<Void> loop) {
    if (!candidate.isRunning() || loop.future.isDone()) {
      loop.future.complete(null);
      return;
    }
    Candidate.Turn turn = candidate.newTurn();
    loop.awaiting(connection.submit(turn.lead()))
        .thenCompose(
            term ->
                turn.begin(term)
                    ? work.apply(term).<Void>thenApply(value -> null)
                    : CompletableFuture.<Void>completedFuture(null))
        .whenComplete(
            (nothing, thrown) -> {
              Throwable failure =
                  thrown instanceof CompletionException ? thrown.getCause() : thrown;
              boolean goesOn = failure == null || turn.excuses(failure);
              turn.end();
              if (goesOn) {
                takeTurn(work, loop);
              } else {
                loop.future.completeExceptionally(failure);
              }
            });
  }
}
