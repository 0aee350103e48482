package io.covey;

import java.util.Collection;
import java.util.SortedMap;
import java.util.TreeMap;

/** A copy of a native view, which snapshots keep up to date. It is not thread-safe. */
final class ViewEntries {
  /** One node of the view. The instance is null unless this is a view of a service. */
  record Entry(String path, Node node, Instance instance) {}

  long revision;
  boolean stale;
  CoveyException error;

  private final SortedMap<String, Entry> byPath = new TreeMap<>();

  Collection<Entry> all() {
    return byPath.values();
  }

  /** Returns whether an entry may have changed. The first call returns true. */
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

    boolean isWhole = Native.covey_snapshot_is_partial(snapshot) == 0;
    if (isWhole) {
      byPath.clear();
    }
    long count = Native.covey_snapshot_count(snapshot);
    for (long index = 0; index < count; index++) {
      applyEntry(Native.covey_snapshot_entry(snapshot, index));
    }
    return isWhole || count > 0;
  }

  private void applyEntry(long entry) {
    String path = Abi.string(Native.covey_entry_path(entry));
    Stat stat = Stat.read(Native.covey_entry_stat(entry));
    if (stat == null) { // The node has been deleted.
      byPath.remove(path);
    } else {
      Node node = new Node(Native.covey_entry_data(entry), stat);
      byPath.put(path, new Entry(path, node, Instance.read(Native.covey_entry_instance(entry))));
    }
  }
}
