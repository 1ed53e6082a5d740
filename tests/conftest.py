import os
from pathlib import Path

import pytest


@pytest.fixture(scope="session")
def data():
    """The folder of real recordings, which are not part of the project."""
    folder = os.environ.get("FOLDWISE_DATA")
    if not folder or not Path(folder).is_dir():
        pytest.skip("FOLDWISE_DATA does not name a folder of real recordings")
    return Path(folder)
