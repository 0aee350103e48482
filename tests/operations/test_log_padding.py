"""Release 0.1.0 cannot read a padded log, so syncs overlap only from feature level 2."""

import os
import shutil
import subprocess
from functools import partial
from pathlib import Path

from golden.sessions import SUPER_LOGIN, SUPER_SETTING
from harness import wait_for
from harness.ensemble import covey
from harness.files import segments
from harness.formats import has_padding
from harness.slow_disk import slow_syncs
from harness.writers import Writers

FIRST_RELEASE_DATA = Path(__file__).resolve().parents[1] / "golden" / "0.1.0" / "standalone"


def test_the_log_is_padded_only_from_feature_level_2(deployment):
    data = deployment.server(1).data
    shutil.copytree(FIRST_RELEASE_DATA, data, dirs_exist_ok=True)
    command = [*slow_syncs(deployment.directory), *covey()]
    server = deployment.standalone(SUPER_SETTING, command=command)
    with Writers([server] * 4) as writers:
        writers.wait_for_more(5000)
        assert not has_padding(segments(data)[-1])
        raising = ["covey", "features", "raise", "--yes", "--servers", server.address]
        subprocess.run(raising, env=os.environ | {"COVEY_DIGEST": SUPER_LOGIN}, check=True)
        wait_for(partial(has_padding, segments(data)[-1]))
