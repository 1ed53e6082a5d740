import numpy as np
import pandas as pd
import pytest
from chunk_cases import FLAT, Y

import foldwise as fw


@pytest.fixture
def command(tmp_path, monkeypatch):
    """The words of a small decoding in the working folder, which draws no figures."""
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(fw.DecodingResult, "drawings", lambda self: {})
    np.save("x.npy", FLAT)
    pd.DataFrame({"y": Y}).to_csv("y.csv", index=False)
    return ["decode", "x.npy", "--table", "y.csv", "--target", "y", "--out", "out"]
