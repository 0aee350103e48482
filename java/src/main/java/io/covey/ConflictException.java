package io.covey;

/** A compare-and-set found another version. Read again, and retry. */
public final class ConflictException extends CoveyException {
  private static final long serialVersionUID = 1;

  ConflictException(String message) {
    super(Status.BAD_VERSION, message);
  }
}
