package io.covey;

import java.time.Duration;
import java.util.ArrayList;
import java.util.Collection;
import java.util.Collections;
import java.util.List;
import java.util.Objects;
import java.util.SortedMap;
import java.util.TreeMap;
import java.util.concurrent.CompletableFuture;
import java.util.stream.Stream;

/**
 * This member's share of the partitions 0 to count - 1, as a map from each partition to its hold.
 *
 * <pre>{@code
 * try (Partitions mine = client.partitions("/shards/mail", 64, "worker-1")) {
 *   for (SortedMap<Integer, Hold> owned : mine.changes()) {
 *     workOnExactly(owned); // Stops the work of every other hold before it returns.
 *   }
 * }
 * }</pre>
 *
 * <p>A partition that must move is first left out of a map, and its hold stays valid. Asking for
 * the next map says that its work has stopped. Only then does another member get it, so keep
 * asking, from one thread or task. A partition that was lost and came back has a new hold.
 */
public final class Partitions extends Resource implements AutoCloseable {
  private final ViewEntries<Offer, Collection<Offer>> offers =
      ViewEntries.byPath(Offer::read, SortedTree::values);

  /** These holds have left {@code owned}, and are released once the program has seen that. */
  private final List<Revoked> revoked = new ArrayList<>();

  private SortedMap<Integer, Hold> owned = Collections.emptySortedMap();

  /** This is the last map that the program is known to have received. */
  private SortedMap<Integer, Hold> seen = owned;

  /** The program receives this future's map only if it does not cancel the future. */
  private CompletableFuture<SortedMap<Integer, Hold>> lastPoll;

  private boolean wasOutdated;

  /** A partition that this member should work on. */
  private record Offer(int partition, long token, String node) {
    static Offer read(long entry) {
      String node = Abi.string(Native.covey_entry_path(entry));
      long token = Native.covey_stat_czxid(Native.covey_entry_stat(entry));
      return new Offer(Integer.parseInt(ZnodeCalls.name(node)), token, node);
    }
  }

  private record Revoked(int partition, Hold hold) {}

  private Partitions(Connection connection, long view) {
    super(connection, view, Native::covey_view_release);
  }

  static Call<Partitions> join(Connection connection, String path, int count, String name) {
    return Call.yielding(
        (queue, tag, out) ->
            Native.covey_partitions_join(
                connection.handle,
                Abi.utf8(path),
                count,
                Abi.utf8(name),
                Call.JOIN_TIMEOUT_MILLIS,
                queue,
                tag,
                out),
        Native::covey_request_take_view,
        (view, result) -> new Partitions(connection, view));
  }

  /**
   * Releases the partitions that the previous map left out, and waits for this member's share to
   * change. It returns the share, which is unchanged if the timeout passes. The share starts empty.
   *
   * @throws ClosedException if this member or its client is closed
   */
  public SortedMap<Integer, Hold> poll(Duration timeout) {
    SortedMap<Integer, Hold> share = next(new Deadline(timeout)).run(connection);
    synchronized (this) {
      seen = share;
    }
    return share;
  }

  /** Does what {@link #poll} does, without blocking. */
  public synchronized CompletableFuture<SortedMap<Integer, Hold>> pollAsync(Duration timeout) {
    lastPoll = connection.submit(() -> next(new Deadline(timeout)));
    return lastPoll;
  }

  /** Returns the results of {@link #poll} without a timeout. They end when this member closes. */
  public Iterable<SortedMap<Integer, Hold>> changes() {
    return () -> Stream.generate(this::pollUnlessClosed).takeWhile(Objects::nonNull).iterator();
  }

  /**
   * Returns whether long work should return, and ask for the next map. Once this has been true, the
   * next map comes without a wait, even if it is the same.
   */
  public synchronized boolean isOutdated() {
    noteLastPoll();
    refresh();
    boolean outdated = isClosed() || connection.isClosed() || owned != seen || !revoked.isEmpty();
    wasOutdated |= outdated;
    return outdated;
  }

  /** Leaves the members and releases every hold. Stop the partitions' work first. */
  @Override
  public void close() {
    closeWith(this::leave);
  }

  /** Does what {@link #close} does, without blocking. */
  public CompletableFuture<Void> closeAsync() {
    return closeAsyncWith(this::leave);
  }

  private synchronized int leave(long queue, long tag, long[] outRequest) {
    int status = Native.covey_view_close(handle, queue, tag, outRequest);
    owned.values().forEach(Hold::discard);
    revoked.forEach(partition -> partition.hold().discard());
    return status;
  }

  private SortedMap<Integer, Hold> pollUnlessClosed() {
    try {
      return poll(Covey.FOREVER);
    } catch (ClosedException e) {
      return null;
    }
  }

  private synchronized Steps<SortedMap<Integer, Hold>> next(Deadline deadline) {
    noteLastPoll();
    lastPoll = null;
    revoked.removeIf(this::releaseIfStopped);
    return awaitShare(deadline);
  }

  private void noteLastPoll() {
    if (lastPoll != null && lastPoll.isDone() && !lastPoll.isCompletedExceptionally()) {
      seen = lastPoll.join();
    }
  }

  private boolean releaseIfStopped(Revoked entry) {
    boolean isStopped = seen.get(entry.partition()) != entry.hold();
    if (isStopped) {
      entry.hold().discard();
    }
    return isStopped;
  }

  private synchronized Steps<SortedMap<Integer, Hold>> awaitShare(Deadline deadline) {
    if (isClosed() || connection.isClosed()) {
      throw new ClosedException("the partitions or their client are closed");
    }
    refresh();
    if (owned != seen || wasOutdated || deadline.hasPassed()) {
      wasOutdated = false;
      return Steps.done(owned);
    }
    return View.change(handle, offers.revision, deadline).andThen(() -> awaitShare(deadline));
  }

  private void refresh() {
    if (!isClosed()) {
      offers.refresh(handle, snapshot -> takeOffers());
    }
  }

  private void takeOffers() {
    SortedMap<Integer, Hold> share = new TreeMap<>();
    for (Offer offer : offers.decode()) {
      Hold kept = owned.get(offer.partition());
      Hold hold = kept != null && kept.token() == offer.token() ? kept : take(offer);
      if (hold != null) {
        share.put(offer.partition(), hold);
      }
    }
    owned.forEach(
        (partition, hold) -> {
          if (share.get(partition) != hold) {
            revoked.add(new Revoked(partition, hold));
          }
        });
    if (!share.equals(owned)) {
      owned = Collections.unmodifiableSortedMap(share);
    }
  }

  /** Returns null if the offer has changed again, which a later snapshot will show. */
  private Hold take(Offer offer) {
    long[] hold = new long[1];
    int status = Native.covey_partitions_take_hold(handle, offer.partition(), offer.token(), hold);
    if (status == Native.COVEY_LOCK_LOST) {
      return null;
    }
    Abi.check(status);
    return new Hold(connection, hold[0], offer.node());
  }
}
