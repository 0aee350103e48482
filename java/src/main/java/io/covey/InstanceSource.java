package io.covey;

import java.util.List;

/** Gives {@link Registry#watch} the signature that classes compiled against 0.1.0 link to. */
interface InstanceSource {
  View<List<Instance>> watch(String name);
}
