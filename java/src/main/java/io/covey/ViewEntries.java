package io.covey;

import java.util.function.Function;
import java.util.function.LongConsumer;
import java.util.function.LongFunction;
import java.util.function.UnaryOperator;

/**
 * A copy of a native view, which snapshots keep up to date. It is not thread-safe.
 *
 * @param <E> the type of an entry
 * @param <T> the type of the value that the entries make
 */
final class ViewEntries<E, T> {
  long revision;
  boolean stale;
  CoveyException error;

  private final UnaryOperator<String> keyOfPath;
  private final LongFunction<E> reader;
  private final Function<SortedTree<E>, T> decoder;
  private SortedTree<E> entries = new SortedTree<>();

  private ViewEntries(
      UnaryOperator<String> keyOfPath, LongFunction<E> reader, Function<SortedTree<E>, T> decoder) {
    this.keyOfPath = keyOfPath;
    this.reader = reader;
    this.decoder = decoder;
  }

  /** The reader copies a covey_entry. The decoder throws a CoveyException to refuse the entries. */
  static <E, T> ViewEntries<E, T> byPath(
      LongFunction<E> reader, Function<SortedTree<E>, T> decoder) {
    return new ViewEntries<>(path -> path, reader, decoder);
  }

  /** Works as {@link #byPath} does, but each key is the last part of the entry's path. */
  static <E, T> ViewEntries<E, T> byName(
      LongFunction<E> reader, Function<SortedTree<E>, T> decoder) {
    return new ViewEntries<>(ZnodeCalls::name, reader, decoder);
  }

  static Node node(long entry) {
    return new Node(Native.covey_entry_data(entry), Stat.read(Native.covey_entry_stat(entry)));
  }

  T decode() {
    return decoder.apply(entries);
  }

  /**
   * Brings the copy up to date. If an entry may have changed, as on the first call, the callback
   * gets the native snapshot.
   */
  void refresh(long view, LongConsumer onChange) {
    if (revision != 0 && Native.covey_view_revision(view) == revision) {
      return;
    }
    long[] snapshot = new long[1];
    int status = Native.covey_view_snapshot(view, revision, snapshot);
    if (status == Native.COVEY_CLOSED) {
      stale = true;
      return;
    }
    Abi.check(status);
    try {
      if (apply(snapshot[0])) {
        onChange.accept(snapshot[0]);
      }
    } finally {
      Native.covey_snapshot_release(snapshot[0]);
    }
  }

  private boolean apply(long snapshot) {
    revision = Native.covey_snapshot_revision(snapshot);
    stale = Native.covey_snapshot_is_stale(snapshot) != 0;
    applyError(snapshot);

    boolean isWhole = Native.covey_snapshot_is_partial(snapshot) == 0;
    if (isWhole) {
      entries = new SortedTree<>();
    }
    long count = Native.covey_snapshot_count(snapshot);
    for (long index = 0; index < count; index++) {
      applyEntry(Native.covey_snapshot_entry(snapshot, index));
    }
    return isWhole || count > 0;
  }

  /** An error that lasts stays the same object, so that listeners hear of it once. */
  private void applyError(long snapshot) {
    int status = Native.covey_snapshot_error(snapshot);
    if (status == Native.COVEY_OK) {
      error = null;
      return;
    }
    String message = Abi.string(Native.covey_snapshot_message(snapshot));
    if (error == null || !error.getMessage().equals(message)) {
      error = CoveyException.of(Status.of(status), message);
    }
  }

  private void applyEntry(long entry) {
    String key = keyOfPath.apply(Abi.string(Native.covey_entry_path(entry)));
    boolean isRemoved = Native.covey_entry_stat(entry) == Abi.NULL;
    entries = isRemoved ? entries.without(key) : entries.with(key, reader.apply(entry));
  }
}
