package io.covey;

import java.util.Collection;
import java.util.Objects;
import java.util.SortedMap;
import java.util.TreeMap;

/** A copy of a native view, brought up to date by snapshots. Not safe for several threads. */
final class ViewEntries {
  /** The instance is null outside the registry. */
  record Entry(String path, Node node, Instance instance) {}

  long revision;
  boolean stale;
  CoveyException error;

  private SortedMap<String, Entry> byPath = new TreeMap<>();

  Collection<Entry> all() {
    return byPath.values();
  }

  /** Returns whether any entry has changed. */
  boolean refresh(long view) {
    if (revision != 0 && Native.covey_view_revision(view) == revision) {
      return false;
    }
    long[] snapshot = new long[1];
    int status = Native.covey_view_snapshot(view, revision, snapshot);
    if (status == Native.COVEY_CLOSED) {
      stale = true;
      return false;
    }
    Abi.check(status);
    try {
      return apply(snapshot[0]);
    } finally {
      Native.covey_snapshot_release(snapshot[0]);
    }
  }

  private boolean apply(long snapshot) {
    revision = Native.covey_snapshot_revision(snapshot);
    stale = Native.covey_snapshot_is_stale(snapshot) != 0;
    Status status = Status.of(Native.covey_snapshot_error(snapshot));
    String message = Abi.string(Native.covey_snapshot_message(snapshot));
    error = status == Status.OK ? null : CoveyException.of(status, message);

    if (Native.covey_snapshot_is_partial(snapshot) != 0) {
      return merge(snapshot);
    }
    SortedMap<String, Entry> before = byPath;
    byPath = new TreeMap<>();
    merge(snapshot);
    return !byPath.equals(before);
  }

  private boolean merge(long snapshot) {
    boolean changed = false;
    for (long index = 0; index < Native.covey_snapshot_count(snapshot); index++) {
      long source = Native.covey_snapshot_entry(snapshot, index);
      String path = Abi.string(Native.covey_entry_path(source));
      Entry entry = read(path, source);
      Entry before = entry == null ? byPath.remove(path) : byPath.put(path, entry);
      changed |= !Objects.equals(before, entry);
    }
    return changed;
  }

  /** Null for an entry that has gone. */
  private static Entry read(String path, long entry) {
    Stat stat = Stat.read(Native.covey_entry_stat(entry));
    if (stat == null) {
      return null;
    }
    Node node = new Node(Native.covey_entry_data(entry), stat);
    return new Entry(path, node, Instance.read(Native.covey_entry_instance(entry)));
  }
}
