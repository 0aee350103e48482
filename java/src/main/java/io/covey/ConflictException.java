package io.covey;

/** The node does not have the expected version. Read the node again, and then retry. */
public final class ConflictException extends CoveyException {
  private static final long serialVersionUID = 1;

  /** Creates the exception, for example in a test. */
  public ConflictException(String message) {
    super(Status.BAD_VERSION, message);
  }
}
