package io.covey;

import java.lang.System.Logger.Level;
import java.lang.management.ManagementFactory;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.concurrent.atomic.AtomicLong;
import javax.management.InstanceAlreadyExistsException;
import javax.management.JMException;
import javax.management.MBeanServer;
import javax.management.ObjectName;

/** Puts MXBeans in the platform's MBean server, as {@code io.covey:type=T,name="N",id=1}. */
final class Beans {
  private static final AtomicLong LAST_ID = new AtomicLong();

  private Beans() {}

  /** Registers a bean. Closing the subscription unregisters it. */
  static Subscription publish(String type, String name, Object bean) {
    MBeanServer server = ManagementFactory.getPlatformMBeanServer();
    String prefix = "io.covey:type=" + type + ",name=" + ObjectName.quote(name) + ",id=";
    while (true) {
      try {
        ObjectName objectName = new ObjectName(prefix + LAST_ID.incrementAndGet());
        server.registerMBean(bean, objectName);
        AtomicBoolean published = new AtomicBoolean(true);
        return () -> {
          if (published.getAndSet(false)) {
            withdraw(server, objectName);
          }
        };
      } catch (InstanceAlreadyExistsException e) {
        // Another class loader's copy of Covey has that id.
      } catch (JMException e) {
        throw new IllegalStateException("cannot publish an MXBean for " + name, e);
      }
    }
  }

  private static void withdraw(MBeanServer server, ObjectName name) {
    try {
      server.unregisterMBean(name);
    } catch (JMException e) {
      Log.LOGGER.log(Level.DEBUG, "Someone else has unregistered {0}", name);
    }
  }
}
