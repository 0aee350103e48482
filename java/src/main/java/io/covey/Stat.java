package io.covey;

import java.time.Instant;

/**
 * A node's metadata.
 *
 * @param czxid the transaction that created it
 * @param mzxid the last transaction that changed its data
 * @param pzxid the last transaction that changed its children
 * @param created when it was created, by the leader's clock
 * @param modified when its data last changed
 * @param version how many times its data has changed
 * @param cversion how many times its children have changed
 * @param aversion how many times its ACL has changed
 * @param ephemeralOwner the session that owns it, or zero
 * @param dataLength the size of its data in bytes
 * @param numChildren how many children it has
 */
public record Stat(
    long czxid,
    long mzxid,
    long pzxid,
    Instant created,
    Instant modified,
    int version,
    int cversion,
    int aversion,
    long ephemeralOwner,
    int dataLength,
    int numChildren) {

  static Stat read(long stat) {
    if (stat == Abi.NULL) {
      return null;
    }
    return new Stat(
        Native.covey_stat_czxid(stat),
        Native.covey_stat_mzxid(stat),
        Native.covey_stat_pzxid(stat),
        Instant.ofEpochMilli(Native.covey_stat_ctime(stat)),
        Instant.ofEpochMilli(Native.covey_stat_mtime(stat)),
        Native.covey_stat_version(stat),
        Native.covey_stat_cversion(stat),
        Native.covey_stat_aversion(stat),
        Native.covey_stat_ephemeral_owner(stat),
        Native.covey_stat_data_length(stat),
        Native.covey_stat_num_children(stat));
  }
}
