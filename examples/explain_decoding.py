"""Is decoding a category a side effect of low-level features? Two simulated brains.

The categories differ in their low-level features, so both brains can be decoded. The first follows
only those features. The second also responds to the category itself.

python examples/explain_decoding.py [FOLDER] [--quick]
"""

import sys
from pathlib import Path

import numpy as np

import foldwise as fw

N_FEATURES, N_CHANNELS, N_RUNS = 5, 24, 10


def main(folder: Path, quick: bool = False):
    rng = np.random.default_rng(0)
    n_samples = 600 if quick else 2000
    run = np.repeat(np.arange(N_RUNS), n_samples // N_RUNS)
    category = rng.choice(["consonant", "vowel"], n_samples)
    is_vowel = (category == "vowel")[:, None]
    features = rng.normal(size=(n_samples, N_FEATURES)) + 0.7 * is_vowel
    sensory = features @ rng.normal(size=(N_FEATURES, N_CHANNELS))
    sensory += 3 * rng.normal(size=sensory.shape)
    brains = {
        "sensory": sensory,
        "abstract": sensory + 1.2 * is_vowel * rng.normal(size=N_CHANNELS),
    }

    folder.mkdir(parents=True, exist_ok=True)
    results = {}
    for name, measured in brains.items():
        encoding = fw.encode({"low-level": features}, measured, groups=run)
        predicted = encoding.predictions.sel(model="low-level")
        results[name] = fw.explain_decoding(category, measured, predicted, groups=run)
        print(f"The {name} brain:\n\n{results[name]}\n")
        results[name].plot().savefig(folder / f"explain_{name}.png", dpi=150)
    return results


if __name__ == "__main__":
    folders = [word for word in sys.argv[1:] if word != "--quick"]
    main(Path(folders[0] if folders else "out/examples"), "--quick" in sys.argv)
