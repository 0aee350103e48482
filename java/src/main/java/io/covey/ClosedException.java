package io.covey;

/** The client, recipe or cluster has been closed. */
public final class ClosedException extends CoveyException {
  private static final long serialVersionUID = 1;

  /** Creates the exception, for example in a test. */
  public ClosedException(String message) {
    super(Status.CLOSED, message);
  }
}
