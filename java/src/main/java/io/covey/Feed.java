package io.covey;

import static io.covey.Abi.utf8;

import java.time.Duration;
import java.util.Comparator;
import java.util.HashMap;
import java.util.Iterator;
import java.util.List;
import java.util.Map;
import java.util.NoSuchElementException;
import java.util.PriorityQueue;
import java.util.Queue;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.locks.Lock;
import java.util.concurrent.locks.ReentrantLock;
import java.util.function.Supplier;

/**
 * Every change to a branch, once and in order, with one batch for each transaction. A feed throws
 * {@link HistoryTrimmedException} rather than skip a change.
 *
 * <p>While other branches change and this one does not, a batch without changes comes every few
 * seconds. Save its zxid too, so that your cursor does not grow old.
 */
public final class Feed implements Iterable<Batch>, AutoCloseable {
  private final Connection connection;
  private final String path;
  private final Lock lock = new ReentrantLock();
  private final Queue<Batch> batches = new PriorityQueue<>(Comparator.comparingLong(Batch::zxid));
  private final Map<CompletableFuture<Batch>, Batch> offers = new HashMap<>();
  private final Set<Long> requests = ConcurrentHashMap.newKeySet();

  /** The next read begins after this zxid. */
  private long end;

  private volatile boolean closed;

  private Feed(Connection connection, String path, List<Batch> first, boolean isState) {
    this.connection = connection;
    this.path = path;
    first.stream().filter(batch -> isState || !batch.changes().isEmpty()).forEach(batches::add);
    end = first.get(first.size() - 1).zxid();
  }

  static Call<Feed> open(Connection connection, String path) {
    return new Call<>(
        (queue, tag, out) ->
            Native.covey_feed_read_state(
                connection.handle, utf8(path), ViewCalls.LOAD_TIMEOUT_MILLIS, queue, tag, out),
        (request, result) -> new Feed(connection, path, Batch.readAll(Call.checked(result)), true),
        true);
  }

  static Call<Feed> open(Connection connection, String path, long since) {
    return new Call<>(
        (queue, tag, out) ->
            Native.covey_feed_read(connection.handle, utf8(path), since, 0, queue, tag, out),
        (request, result) -> new Feed(connection, path, Batch.readAll(Call.checked(result)), false),
        true);
  }

  /** Returns the next batch. It has no changes if there were none within the timeout. */
  public Batch poll(Duration timeout) {
    Batch batch;
    do {
      fill(timeout).run(connection);
      batch = locked(batches::poll);
    } while (batch == null);
    return batch;
  }

  /** Does what {@link #poll} does, without blocking. Cancelling the future loses no batch. */
  public CompletableFuture<Batch> pollAsync(Duration timeout) {
    Pending<Batch> result = new Pending<>();
    deliver(timeout, result);
    return result.future;
  }

  /** Returns an iterator that waits for each batch, until the feed or its client is closed. */
  @Override
  public Iterator<Batch> iterator() {
    return new Iterator<>() {
      @Override
      public boolean hasNext() {
        try {
          fill(Covey.FOREVER).run(connection);
          return true;
        } catch (ClosedException e) {
          return false;
        }
      }

      @Override
      public Batch next() {
        Batch ready = locked(batches::poll);
        if (ready == null && !hasNext()) {
          throw new NoSuchElementException("the feed is closed");
        }
        return ready != null ? ready : next();
      }
    };
  }

  /** Ends the feed, and any loop or poll that waits for it. */
  @Override
  public void close() {
    closed = true;
    requests.forEach(Native::covey_request_cancel);
  }

  private void deliver(Duration timeout, Pending<Batch> result) {
    result
        .awaiting(connection.submit(() -> fill(timeout)))
        .whenComplete(
            (nothing, failure) -> {
              if (failure != null) {
                result.future.completeExceptionally(failure);
              } else if (!offerFirst(result.future)) {
                deliver(timeout, result);
              }
            });
  }

  /** Returns false if there is no batch. The future's callbacks must not run under the lock. */
  private boolean offerFirst(CompletableFuture<Batch> future) {
    Batch batch = locked(() -> takeFor(future));
    if (batch != null) {
      future.complete(batch);
    }
    return batch != null;
  }

  private Batch takeFor(CompletableFuture<Batch> future) {
    Batch batch = batches.poll();
    if (batch != null) {
      offers.put(future, batch);
    }
    return batch;
  }

  /** Takes back each batch whose future was cancelled, or ended in some other way without it. */
  private void settleOffers() {
    offers
        .entrySet()
        .removeIf(
            offer -> {
              CompletableFuture<Batch> future = offer.getKey();
              boolean isDone = future.isDone();
              if (isDone
                  && (future.isCompletedExceptionally() || future.join() != offer.getValue())) {
                batches.add(offer.getValue());
              }
              return isDone;
            });
  }

  /** Reads more batches, unless there is one already. */
  private Steps<Void> fill(Duration timeout) {
    checkOpen();
    Long since = locked(() -> batches.isEmpty() ? end : null);
    if (since == null) {
      return Steps.done(null);
    }
    return read(since, timeout)
        .then(
            outcome -> {
              checkOpen();
              List<Batch> read = outcome.get();
              return Steps.done(locked(() -> append(since, read)));
            });
  }

  private Void append(long since, List<Batch> read) {
    if (end == since) { // Another thread may have read the same batches.
      batches.addAll(read);
      end = read.get(read.size() - 1).zxid();
    }
    return null;
  }

  private Call<List<Batch>> read(long since, Duration timeout) {
    Call.Starter starter =
        (queue, tag, out) -> {
          int status =
              Native.covey_feed_read(
                  connection.handle, utf8(path), since, Abi.millis(timeout), queue, tag, out);
          requests.add(out[0]);
          if (closed) {
            close();
          }
          return status;
        };
    Call.Reader<List<Batch>> reader =
        (request, result) -> {
          requests.remove(request);
          return Batch.readAll(Call.checked(result));
        };
    return new Call<>(starter, reader, true);
  }

  private void checkOpen() {
    if (closed) {
      throw new ClosedException("the feed is closed");
    }
  }

  private <T> T locked(Supplier<T> action) {
    lock.lock();
    try {
      settleOffers();
      return action.get();
    } finally {
      lock.unlock();
    }
  }
}
