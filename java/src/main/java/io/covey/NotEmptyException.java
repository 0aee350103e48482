package io.covey;

/** The node cannot be deleted, because it has children. */
public final class NotEmptyException extends CoveyException {
  private static final long serialVersionUID = 1;

  /** Creates the exception, for example in a test. */
  public NotEmptyException(String message) {
    super(Status.NOT_EMPTY, message);
  }
}
