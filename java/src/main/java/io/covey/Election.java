package io.covey;

import java.time.Duration;
import java.util.Optional;

/** An election, and the name under which this process would stand in it. */
public final class Election {
  private final RecipeCalls calls;
  private final String path;
  private final String name;

  Election(RecipeCalls calls, String path, String name) {
    this.calls = calls;
    this.path = path;
    this.name = name;
  }

  /** Stands, and waits to be the leader. Closing the hold resigns. */
  public Hold lead(Duration timeout) {
    return calls.connection().run(calls.lead(path, name, timeout));
  }

  /** Who leads now. This does not stand. */
  public Optional<Leader> leader() {
    calls.connection().run(new ZnodeCalls(calls.connection(), null).sync());
    try (View<Optional<Leader>> view = watch()) {
      return view.value();
    }
  }

  /** A live view of who leads. This does not stand. */
  public View<Optional<Leader>> watch() {
    return calls.connection().run(calls.watchLeader(path));
  }
}
