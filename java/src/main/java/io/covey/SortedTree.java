package io.covey;

import java.util.AbstractMap;
import java.util.AbstractSet;
import java.util.ArrayDeque;
import java.util.Comparator;
import java.util.Deque;
import java.util.Iterator;
import java.util.Map;
import java.util.NoSuchElementException;
import java.util.Set;
import java.util.SortedMap;
import java.util.TreeMap;

/**
 * An immutable sorted map. A changed copy shares all but one path of a weight-balanced tree with
 * the original, so a view can hand out a new value for each change without copying its entries.
 */
final class SortedTree<V> extends AbstractMap<String, V> implements SortedMap<String, V> {
  /** A branch is rotated when one side weighs more than this many times the other. */
  private static final int MAX_IMBALANCE = 3;

  /** It is rotated twice if the heavy side's inner half weighs this many times its outer half. */
  private static final int DOUBLE_ROTATION_RATIO = 2;

  /** An empty branch is null. */
  private record Branch<V>(Branch<V> left, Entry<String, V> entry, Branch<V> right, int size) {
    Branch(Branch<V> left, Entry<String, V> entry, Branch<V> right) {
      this(left, entry, right, sizeOf(left) + 1 + sizeOf(right));
    }
  }

  private final Branch<V> root;

  SortedTree() {
    this(null);
  }

  private SortedTree(Branch<V> root) {
    this.root = root;
  }

  /** Returns a copy in which the key has this value. */
  SortedTree<V> with(String key, V value) {
    return new SortedTree<>(insert(root, Map.entry(key, value)));
  }

  /** Returns a copy that lacks the key. */
  SortedTree<V> without(String key) {
    return new SortedTree<>(delete(root, key));
  }

  @Override
  public int size() {
    return sizeOf(root);
  }

  @Override
  public V get(Object key) {
    Branch<V> branch = find(root, (String) key);
    return branch != null ? branch.entry.getValue() : null;
  }

  @Override
  public boolean containsKey(Object key) {
    return get(key) != null;
  }

  @Override
  public Comparator<String> comparator() {
    return null;
  }

  @Override
  public String firstKey() {
    return branchAt(root, 0).entry.getKey();
  }

  @Override
  public String lastKey() {
    return branchAt(root, size() - 1).entry.getKey();
  }

  @Override
  public SortedMap<String, V> headMap(String end) {
    return new SortedTree<>(before(root, end));
  }

  @Override
  public SortedMap<String, V> tailMap(String start) {
    return new SortedTree<>(from(root, start));
  }

  @Override
  public SortedMap<String, V> subMap(String start, String end) {
    if (start.compareTo(end) > 0) {
      throw new IllegalArgumentException(start + " sorts after " + end);
    }
    return tailMap(start).headMap(end);
  }

  @Override
  public Set<Entry<String, V>> entrySet() {
    return new AbstractSet<>() {
      @Override
      public int size() {
        return sizeOf(root);
      }

      @Override
      public Iterator<Entry<String, V>> iterator() {
        return new InOrder<>(root);
      }
    };
  }

  /** Comparing two versions of one tree costs only as much as their differences. */
  @Override
  public boolean equals(Object other) {
    return other instanceof SortedTree<?> tree
        ? size() == tree.size() && matches(root, 0, tree.root)
        : super.equals(other);
  }

  @Override
  public int hashCode() {
    return super.hashCode();
  }

  /** Returns the entries outside the branches that both versions of one tree have. */
  SortedMap<String, V> notSharedWith(SortedTree<V> other) {
    SortedMap<String, V> own = new TreeMap<>();
    addNotShared(root, other.root, own);
    return own;
  }

  private static <V> Branch<V> find(Branch<V> branch, String key) {
    while (branch != null) {
      int order = key.compareTo(branch.entry.getKey());
      if (order == 0) {
        return branch;
      }
      branch = order < 0 ? branch.left : branch.right;
    }
    return null;
  }

  private static <V> void addNotShared(Branch<V> branch, Branch<V> otherRoot, Map<String, V> own) {
    if (branch != null && branch != find(otherRoot, branch.entry.getKey())) {
      own.put(branch.entry.getKey(), branch.entry.getValue());
      addNotShared(branch.left, otherRoot, own);
      addNotShared(branch.right, otherRoot, own);
    }
  }

  /** Returns whether the other tree has the branch's entries, from this index on. */
  private static boolean matches(Branch<?> branch, int start, Branch<?> otherRoot) {
    if (branch == null) {
      return true;
    }
    int index = start + sizeOf(branch.left);
    Branch<?> other = branchAt(otherRoot, index);
    return branch == other
        || (branch.entry.equals(other.entry)
            && matches(branch.left, start, otherRoot)
            && matches(branch.right, index + 1, otherRoot));
  }

  private static <V> Branch<V> branchAt(Branch<V> branch, int index) {
    if (branch == null) {
      throw new NoSuchElementException("the map is empty");
    }
    int own = sizeOf(branch.left);
    if (index == own) {
      return branch;
    }
    return index < own ? branchAt(branch.left, index) : branchAt(branch.right, index - own - 1);
  }

  // A range is never changed, so the next two methods need not balance it.

  private static <V> Branch<V> before(Branch<V> branch, String end) {
    if (branch == null) {
      return null;
    }
    return branch.entry.getKey().compareTo(end) < 0
        ? new Branch<>(branch.left, branch.entry, before(branch.right, end))
        : before(branch.left, end);
  }

  private static <V> Branch<V> from(Branch<V> branch, String start) {
    if (branch == null) {
      return null;
    }
    return branch.entry.getKey().compareTo(start) >= 0
        ? new Branch<>(from(branch.left, start), branch.entry, branch.right)
        : from(branch.right, start);
  }

  private static <V> Branch<V> insert(Branch<V> branch, Entry<String, V> entry) {
    if (branch == null) {
      return new Branch<>(null, entry, null);
    }
    int order = entry.getKey().compareTo(branch.entry.getKey());
    if (order == 0) {
      return new Branch<>(branch.left, entry, branch.right);
    }
    return order < 0
        ? balanced(insert(branch.left, entry), branch.entry, branch.right)
        : balanced(branch.left, branch.entry, insert(branch.right, entry));
  }

  private static <V> Branch<V> delete(Branch<V> branch, String key) {
    if (branch == null) {
      return null;
    }
    int order = key.compareTo(branch.entry.getKey());
    if (order != 0) {
      return order < 0
          ? balanced(delete(branch.left, key), branch.entry, branch.right)
          : balanced(branch.left, branch.entry, delete(branch.right, key));
    }
    if (branch.right == null) {
      return branch.left;
    }
    Entry<String, V> next = branchAt(branch.right, 0).entry;
    return balanced(branch.left, next, delete(branch.right, next.getKey()));
  }

  /** Joins two sides that were in balance until one of them gained or lost an entry. */
  private static <V> Branch<V> balanced(Branch<V> left, Entry<String, V> entry, Branch<V> right) {
    if (weight(right) > MAX_IMBALANCE * weight(left)) {
      boolean twice = weight(right.left) >= DOUBLE_ROTATION_RATIO * weight(right.right);
      return rotateLeft(new Branch<>(left, entry, twice ? rotateRight(right) : right));
    }
    if (weight(left) > MAX_IMBALANCE * weight(right)) {
      boolean twice = weight(left.right) >= DOUBLE_ROTATION_RATIO * weight(left.left);
      return rotateRight(new Branch<>(twice ? rotateLeft(left) : left, entry, right));
    }
    return new Branch<>(left, entry, right);
  }

  private static <V> Branch<V> rotateLeft(Branch<V> top) {
    Branch<V> raised = top.right;
    return new Branch<>(new Branch<>(top.left, top.entry, raised.left), raised.entry, raised.right);
  }

  private static <V> Branch<V> rotateRight(Branch<V> top) {
    Branch<V> raised = top.left;
    return new Branch<>(
        raised.left, raised.entry, new Branch<>(raised.right, top.entry, top.right));
  }

  private static int weight(Branch<?> branch) {
    return sizeOf(branch) + 1;
  }

  private static int sizeOf(Branch<?> branch) {
    return branch == null ? 0 : branch.size;
  }

  private static final class InOrder<V> implements Iterator<Entry<String, V>> {
    private final Deque<Branch<V>> ancestors = new ArrayDeque<>();

    InOrder(Branch<V> root) {
      descend(root);
    }

    @Override
    public boolean hasNext() {
      return !ancestors.isEmpty();
    }

    @Override
    public Entry<String, V> next() {
      Branch<V> branch = ancestors.pop();
      descend(branch.right);
      return branch.entry;
    }

    private void descend(Branch<V> top) {
      for (Branch<V> branch = top; branch != null; branch = branch.left) {
        ancestors.push(branch);
      }
    }
  }
}
