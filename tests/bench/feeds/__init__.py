"""Measures how fast a feed follows and replays the write load, and what a view's change costs."""
