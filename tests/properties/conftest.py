"""For a longer search: FOLDWISE_EXAMPLES=20 pytest tests/properties --hypothesis-seed=1"""

import os
import tempfile

from hypothesis import HealthCheck, Phase, configuration, settings

_TIMES = int(os.environ.get("FOLDWISE_EXAMPLES", "1"))

_STORAGE = tempfile.TemporaryDirectory()
configuration.set_hypothesis_home_dir(_STORAGE.name)
settings.register_profile(
    "foldwise",
    max_examples=7 * _TIMES,
    derandomize=_TIMES == 1,
    database=None,
    deadline=None,
    phases=[Phase.explicit, Phase.generate],  # A case is a few choices, and clear unshrunk.
    suppress_health_check=list(HealthCheck),
)
settings.load_profile("foldwise")
