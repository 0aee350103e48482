package io.covey;

/** The client, recipe or cluster has been closed. */
public final class ClosedException extends CoveyException {
  private static final long serialVersionUID = 1;

  ClosedException(String message) {
    super(Status.CLOSED, message);
  }
}
