package io.covey;

import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertSame;
import static org.junit.jupiter.api.Assertions.assertThrows;

import io.covey.junit.CoveyExtension;
import java.util.ArrayList;
import java.util.List;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.MethodOrderer;
import org.junit.jupiter.api.Nested;
import org.junit.jupiter.api.RepeatedTest;
import org.junit.jupiter.api.RepetitionInfo;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.TestInstance;
import org.junit.jupiter.api.TestMethodOrder;
import org.junit.jupiter.api.condition.DisabledIf;
import org.junit.jupiter.api.extension.ExtendWith;

/** Which tests share a cluster. */
@ExtendWith(CoveyExtension.class)
class ExtensionTest {
  @Nested
  @TestMethodOrder(MethodOrderer.MethodName.class)
  class ThroughAConstructor {
    private static final List<LocalCluster> EARLIER = new ArrayList<>();

    private final LocalCluster cluster;

    ThroughAConstructor(LocalCluster cluster, Client client) {
      this.cluster = cluster;
      client.create("/once"); // This fails in a cluster that another instance has had.
    }

    /** JUnit constructs an instance even for a test that it then skips. */
    @Test
    @DisabledIf("always")
    void aSkippedTestComesFirst() {}

    boolean always() {
      return true;
    }

    @RepeatedTest(2)
    void eachTestHasItsOwn(LocalCluster same) {
      assertSame(cluster, same);
      EARLIER.forEach(ended -> assertThrows(ClosedException.class, ended::client));
      EARLIER.add(cluster);
    }

    @Nested
    class Inside {
      private final LocalCluster inner;

      Inside(LocalCluster inner) {
        this.inner = inner;
      }

      @Test
      void bothInstancesHaveTheTestsCluster(LocalCluster same) {
        assertSame(cluster, inner);
        assertSame(cluster, same);
      }
    }
  }

  @Nested
  @TestInstance(TestInstance.Lifecycle.PER_CLASS)
  class WithOneInstance {
    private final Client client;

    WithOneInstance(Client client) {
      this.client = client;
      client.create("/runs");
    }

    @RepeatedTest(2)
    void theClassShares(Client other, RepetitionInfo run) {
      other.sync();
      assertEquals(run.getCurrentRepetition(), other.set("/runs", null).version());
    }

    @AfterAll
    void theClusterLastsAsLongAsTheInstance() {
      client.sync();
      assertEquals(2, client.get("/runs").stat().version());
    }
  }

  @Nested
  class AfterBeforeAll {
    private static LocalCluster shared;

    private final LocalCluster cluster;

    AfterBeforeAll(LocalCluster cluster) {
      this.cluster = cluster;
    }

    @BeforeAll
    static void ask(LocalCluster cluster) {
      shared = cluster;
    }

    @RepeatedTest(2)
    void theClassShares(LocalCluster same) {
      assertSame(shared, cluster);
      assertSame(shared, same);
    }
  }
}
