package io.covey;

/** The timeout passed. A call that was waiting in a queue has left that queue. */
public final class TimedOutException extends RetryableException {
  private static final long serialVersionUID = 1;

  /** Creates the exception, for example in a test. */
  public TimedOutException(String message) {
    super(Status.TIMEOUT, message);
  }
}
