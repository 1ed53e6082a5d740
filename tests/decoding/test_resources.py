import signal
import subprocess
import sys
import time

import pytest

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="reads /proc and sends signals")

PEAK_GROWTH = """
import re, sys, numpy as np, foldwise as fw
def peak():
    return 1024 * int(re.search(r"VmHWM:\\s*(\\d+)", open("/proc/self/status").read())[1])
n, p, dtype, model = sys.argv[1:]
rng = np.random.default_rng(0)
fw.decode(rng.normal(size=(20, 3)), np.arange(20) % 2)
X = rng.standard_normal((int(n), int(p)), dtype=dtype)
before = peak()
fw.decode(X, np.arange(len(X)) % 2, confounds=rng.normal(size=(len(X), 2)), model=model, n_jobs=2,
          n_permutations=1000 if model == "lda" and len(X) < 1000 else 0)
print((peak() - before) / X.nbytes)
"""


def peak_growth(*arguments):
    """The memory that a decoding adds, as a share of its input."""
    return float(subprocess.check_output([sys.executable, "-c", PEAK_GROWTH, *map(str, arguments)]))


@pytest.mark.parametrize("dtype", ["float32", "float64"])
def test_wide_data_needs_under_half_its_size_again(dtype):
    assert peak_growth(200, 400_000, dtype, "lda") < 0.5


@pytest.mark.parametrize("model", ["lda", "logistic", "svm", "naive-bayes", "ridge"])
def test_tall_data_forms_no_matrix_of_samples_by_samples(model):
    assert peak_growth(50_000, 100, "float64", model) < 20  # such a matrix would be 500


def test_ctrl_c_stops_a_long_run():
    # The handler is set anew, because a shell makes its background jobs ignore the signal.
    script = (
        "import signal; signal.signal(signal.SIGINT, signal.default_int_handler);"
        "import numpy as np, foldwise as fw; X = np.random.default_rng(0).normal(size=(600, 20));"
        "fw.decode(X, np.arange(600) % 2, model='svm', n_permutations=10**7, progress=True)"
    )
    environment = {"FORCE_COLOR": "1", "TTY_COMPATIBLE": "1", "TERM": "xterm"}
    with subprocess.Popen(
        [sys.executable, "-c", script], stderr=subprocess.PIPE, env=environment
    ) as process:
        try:
            seen = b""
            while b"Decoding" not in seen and process.poll() is None:  # the progress bar
                seen += process.stderr.read1()
            time.sleep(0.2)
            process.send_signal(signal.SIGINT)
            assert b"KeyboardInterrupt" in process.communicate(timeout=30)[1]
        finally:
            process.kill()
