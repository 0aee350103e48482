package io.covey;

/**
 * The thread was interrupted, so the call was withdrawn. The thread's interrupt status is still
 * set.
 */
public final class InterruptException extends CoveyException {
  private static final long serialVersionUID = 1;

  /** Creates the exception, for example in a test. */
  public InterruptException(String message) {
    super(Status.CANCELLED, message);
    initCause(new InterruptedException());
  }
}
