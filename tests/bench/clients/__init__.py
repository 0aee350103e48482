"""Covey's clients beside kazoo, Curator and libzookeeper_mt.

Each program here takes a library, a workload, the servers and an interval in milliseconds. Until
it is killed, it prints the operations per second of each interval. Gets go round /clients/0 to
/clients/1999, and check each reply.
"""
