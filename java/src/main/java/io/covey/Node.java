package io.covey;

import java.util.Arrays;
import java.util.Objects;

/**
 * A node's contents.
 *
 * @param data its bytes, which are null if null was written. The array is not copied, so leave it
 *     unchanged if it comes from a view.
 * @param stat its metadata
 */
public record Node(byte[] data, Stat stat) {
  /** Returns the data decoded as UTF-8, or null if the data is null. */
  public String text() {
    return Abi.string(data);
  }

  @Override
  public boolean equals(Object other) {
    return other instanceof Node node
        && Objects.equals(stat, node.stat)
        && Arrays.equals(data, node.data);
  }

  @Override
  public int hashCode() {
    return Objects.hashCode(stat);
  }

  @Override
  public String toString() {
    return "Node[" + stat + "]";
  }
}
