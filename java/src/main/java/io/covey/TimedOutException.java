package io.covey;

/** The timeout passed. A call that was waiting in a queue has left that queue. */
public final class TimedOutException extends CoveyException {
  private static final long serialVersionUID = 1;

  TimedOutException(String message) {
    super(Status.TIMEOUT, message);
  }
}
