"""Covey's clients beside kazoo, Curator and libzookeeper_mt.

Each program here takes a library, a step and the servers, and finds the rest of a Scenario in its
environment. Its workers repeat the step and check each reply. Until it is killed, it prints the
steps per second of each interval.
"""
