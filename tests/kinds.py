"""A small result of each kind. Running this file makes the fixtures of the current format."""

import sys
from functools import cache
from pathlib import Path

import nibabel
import numpy as np
import pandas as pd
import xarray as xr

import foldwise as fw
from foldwise.encoding.geometry_result import rdm
from foldwise.results.storage import FORMAT_VERSION

GOLDEN = Path(__file__).parent / "golden"
KINDS = (
    *("decoding", "posthoc", "map", "group", "encoding"),
    *("comparison", "explanation", "audit", "simulation", "checks", "rdm"),
)


def noise(*shape, seed=0):
    return np.random.default_rng(seed).standard_normal(shape)


def trials(name, seed=0):
    """Epochs with an effect in the middle, and their labels."""
    y = np.random.default_rng(seed).permutation(40) % 2
    values = noise(40, 3, 8, seed=seed) + y[:, None, None] * np.array([0, 0, 0, 1, 2, 1, 0, 0])
    coords = {"channel": [name(own) for own in ("Fz", "Cz", "Pz")], "time": np.arange(8) / 20}
    epochs = xr.DataArray(values, coords, ["trial", "channel", "time"])
    return epochs, pd.Series(np.array([name("face"), name("house")])[y], name=name("stimulus"))


def study(name):
    data = fw.simulate.confounded(60, 8, effect=1, correlation=0.5, strength=3)
    sex = np.array([name("féminin"), name("masculin")])[data.y]
    return data.X, pd.DataFrame({name("sex"): sex, name("size"): data.confound})


@cache
def result_of(kind, name=str):
    """`name` turns each label into the one that is used."""
    X, table = study(name)
    match kind:
        case "decoding":
            return fw.decode(X, name("sex"), table=table, confounds=name("size"), n_permutations=99)
        case "posthoc":
            model = fw.PostHoc(covariance=fw.Kronecker(0.5, 0.5), pattern=fw.TimeWindow(0.2))
            return fw.decode(*trials(name), model=model)
        case "map":
            y = table[name("sex")]
            volumes = noise(4, 3, 2, 60)
            volumes[:2] += 0.8 * (y == y[0]).to_numpy()
            images = [volumes, (np.arange(24) > 1).reshape(4, 3, 2).astype(np.uint8)]
            image, mask = (nibabel.Nifti1Image(own, np.diag([2, 2, 3, 1])) for own in images)
            inference = {"n_permutations": 20, "correction": "cluster", "keep_null": True}
            return fw.decode(image, y, mask=mask, over=fw.Searchlight(3), **inference)
        case "group":
            each = {name(f"s{k}"): fw.decode(*trials(name, k), over="time") for k in range(6)}
            return fw.group(each, correction="cluster")
        case "encoding":
            sound, words = noise(2, 240, 1)
            heard = np.roll(sound + 0.4 * words, 1) + noise(240, 2, seed=1)
            responses = pd.DataFrame(heard, columns=[name("Cz"), name("Pz")])
            spaces = {name("sound"): sound, name("words"): sound + words}
            return fw.encode(spaces, responses, lags=(0, 0.03), sfreq=100, joint=True)
        case "comparison":
            return fw.compare(
                result_of("encoding", name), benchmark=name("words"), n_permutations=20
            )
        case "explanation":
            y = table[name("sex")]
            predicted = noise(60, 2, seed=1) + 2 * (y == y[0]).to_numpy()[:, None]
            return fw.explain_decoding(y, predicted + noise(60, 2), predicted, n_permutations=99)
        case "audit":
            return fw.audit(X, name("sex"), table=table, n_permutations=99)
        case "simulation":
            return fw.simulate_null(30, 4, n_datasets=40, effect=1.5)
        case "checks":
            y, size = name("sex"), name("size")
            return fw.check_predictions(y, X[:, 0], size, table=table, n_permutations=99)
        case "rdm":
            return rdm(*trials(name), groups=np.arange(40) // 10, over="time")


if __name__ == "__main__":
    for kind in sys.argv[1:] or KINDS:
        result_of(kind).save(GOLDEN / f"{kind}_format_{FORMAT_VERSION}.nc")
