package io.covey;

import java.util.Collections;
import java.util.Map;
import java.util.SortedMap;
import java.util.TreeMap;
import java.util.concurrent.atomic.AtomicReference;
import java.util.function.Consumer;

/**
 * How a view's map has changed.
 *
 * @param <V> the type of the map's values
 * @param added the entries that are new
 * @param changed the old and the new value of each entry that has another value
 * @param removed the entries that are gone, with their last values
 */
public record Diff<V>(
    SortedMap<String, V> added,
    SortedMap<String, Changed<V>> changed,
    SortedMap<String, V> removed) {
  /**
   * The two values of an entry that has changed.
   *
   * @param <V> the type of the values
   * @param before the old value
   * @param after the new value
   */
  public record Changed<V>(V before, V after) {}

  /** Compares two maps. For two values of one view, this costs little more than the differences. */
  public static <V> Diff<V> between(Map<String, V> before, Map<String, V> after) {
    SortedMap<String, V> removed = notShared(before, after);
    SortedMap<String, V> added = new TreeMap<>();
    SortedMap<String, Changed<V>> changed = new TreeMap<>();
    notShared(after, before)
        .forEach(
            (key, value) -> {
              V old = removed.remove(key);
              if (old == null) {
                added.put(key, value);
              } else if (!old.equals(value)) {
                changed.put(key, new Changed<>(old, value));
              }
            });
    return new Diff<>(
        Collections.unmodifiableSortedMap(added),
        Collections.unmodifiableSortedMap(changed),
        Collections.unmodifiableSortedMap(removed));
  }

  /**
   * Returns a listener for {@link View#onChange} that passes on how the map has changed since its
   * last call. In the first call, every entry counts as added.
   */
  public static <V> Consumer<Map<String, V>> listener(Consumer<? super Diff<V>> listener) {
    AtomicReference<Map<String, V>> last = new AtomicReference<>(Map.of());
    return value -> listener.accept(between(last.getAndSet(value), value));
  }

  private static <V> SortedMap<String, V> notShared(Map<String, V> own, Map<String, V> other) {
    return own instanceof SortedTree<V> tree && other instanceof SortedTree<V> otherTree
        ? tree.notSharedWith(otherTree)
        : new TreeMap<>(own);
  }
}
