package io.covey;

/** The call changed nothing, and the same call may succeed later. It is safe to repeat it. */
public class RetryableException extends CoveyException {
  private static final long serialVersionUID = 1;

  /** Creates the exception, for example in a test. */
  public RetryableException(Status status, String message) {
    super(status, message);
  }
}
