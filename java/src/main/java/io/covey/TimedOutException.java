package io.covey;

/** The timeout passed. Whatever was queued for the call has been withdrawn. */
public final class TimedOutException extends CoveyException {
  private static final long serialVersionUID = 1;

  TimedOutException(String message) {
    super(Status.TIMEOUT, message);
  }
}
