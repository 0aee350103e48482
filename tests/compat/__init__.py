"""Covey against other people's clients, and against Apache ZooKeeper."""
