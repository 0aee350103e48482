"""Plain reads and writes on etcd, through its own load tool, and on Covey."""
