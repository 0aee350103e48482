"""Real applications, unmodified, on three Covey servers that die in turn.

`make compat` installs them in build/applications, and runs each module named after one.
"""
