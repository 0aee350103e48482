"""Curator's service discovery and Covey's registry see each other's metadata and status."""

from harness import wait_for

MAP_PAYLOAD = 4  # COVEY_INSTANCE_MAP_PAYLOAD


def test_metadata_and_status_cross_both_ways(start_actor):
    ours, theirs = start_actor("c"), start_actor("curator")
    ours.ask("watch-service", "mail")
    assert ours.ask("register", "mail", "ours", "10.0.0.5", 25, "zone", "a", MAP_PAYLOAD) == []
    theirs.ask("register-with-map", "mail", "off", "10.0.0.7", 27, "zone", "c", "false")
    theirs.ask("register-with-map", "mail", "theirs", "10.0.0.6", 26, "zone", "b", "true")

    both = b"ours 10.0.0.5 25 zone a theirs 10.0.0.6 26 zone b".split()
    wait_for(lambda: ours.ask("view") == both)
    wait_for(lambda: theirs.ask("provided", "mail") == b"ours {zone=a} theirs {zone=b}".split())

    assert ours.ask("update-meta", "rack", "7") == []
    wait_for(lambda: theirs.ask("provided", "mail") == b"ours {rack=7} theirs {zone=b}".split())
    assert ours.ask("disable") == []
    wait_for(lambda: theirs.ask("provided", "mail") == b"theirs {zone=b}".split())
