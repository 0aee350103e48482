package io.covey;

/** The node cannot be deleted, because it has children. */
public final class NotEmptyException extends CoveyException {
  private static final long serialVersionUID = 1;

  NotEmptyException(String message) {
    super(Status.NOT_EMPTY, message);
  }
}
