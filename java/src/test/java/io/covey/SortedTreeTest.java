package io.covey;

import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertNotEquals;
import static org.junit.jupiter.api.Assertions.assertThrows;
import static org.junit.jupiter.api.Assertions.assertTrue;

import java.util.List;
import java.util.NoSuchElementException;
import java.util.Random;
import java.util.SortedMap;
import java.util.TreeMap;
import org.junit.jupiter.api.Test;

class SortedTreeTest {
  @Test
  void everyVersionAgreesWithATreeMap() {
    Random random = new Random(17);
    SortedTree<Integer> tree = new SortedTree<>();
    SortedMap<String, Integer> model = new TreeMap<>();
    for (int step = 0; step < 2000; step++) {
      SortedTree<Integer> oldTree = tree;
      SortedMap<String, Integer> oldModel = new TreeMap<>(model);
      for (int change = random.nextInt(3); change >= 0; change--) {
        String key = "k" + random.nextInt(100);
        int value = random.nextInt(4);
        tree = value < 2 ? tree.with(key, value) : tree.without(key);
        model.compute(key, (same, old) -> value < 2 ? value : null);
      }
      assertSameMap(model, tree);
      assertSameMap(oldModel, oldTree);
      assertEquals(model.equals(oldModel), tree.equals(oldTree));
      String start = "k" + random.nextInt(10);
      assertSameMap(model.headMap(start), tree.headMap(start));
      assertSameMap(model.tailMap(start), tree.tailMap(start));
      assertSameMap(model.subMap(start, start + "5"), tree.subMap(start, start + "5"));
    }
    assertThrows(NoSuchElementException.class, new SortedTree<>()::firstKey);
    assertThrows(UnsupportedOperationException.class, tree::clear);
  }

  /** An unbalanced tree of this size would overflow the stack. */
  @Test
  void aChangeToALargeTreeComparesFewValues() {
    int[] comparisons = {0};
    record Counted(int[] comparisons) {
      @Override
      public boolean equals(Object other) {
        comparisons[0]++;
        return this == other;
      }

      @Override
      public int hashCode() {
        return 0;
      }
    }
    SortedTree<Counted> tree = new SortedTree<>();
    for (int key = 100_000; key < 200_000; key++) {
      tree = tree.with(Integer.toString(key), new Counted(comparisons));
    }
    assertNotEquals(tree, tree.with("199999", new Counted(comparisons)));
    assertTrue(comparisons[0] < 50, comparisons[0] + " values were compared");
  }

  private static void assertSameMap(SortedMap<String, ?> expected, SortedMap<String, ?> actual) {
    assertEquals(List.copyOf(expected.entrySet()), List.copyOf(actual.entrySet()));
    assertEquals(expected, actual);
    assertEquals(expected.hashCode(), actual.hashCode());
    if (!expected.isEmpty()) {
      assertEquals(expected.firstKey(), actual.firstKey());
      assertEquals(expected.lastKey(), actual.lastKey());
    }
  }
}
