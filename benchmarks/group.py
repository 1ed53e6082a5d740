"""Times `group` beside its fastest peer, on the same maps and in one run."""

from collections.abc import Iterator
from functools import partial
from typing import Any

import mne
import numpy as np
from harness import Entry, Race
from numpy_peers import prevalence_p_values
from scipy import ndimage, stats

import foldwise as fw

N_PARTICIPANTS = 20
STEP = 0.2


def simulate(shape: tuple[int, ...], n_maps: int = 1) -> Any:
    """Participants × maps × `shape` of smooth scores less chance. The first map has an effect."""
    noise = np.random.default_rng(0).normal(size=(N_PARTICIPANTS, n_maps, *shape))
    maps = ndimage.gaussian_filter(noise, (0, 0, *[1.5] * len(shape)))
    maps /= maps.std()
    maps[:, 0, : shape[0] // 8] += 1
    return 0.05 * maps


def titled(name: str, shape: tuple[int, ...], count: int) -> str:
    cells = " × ".join(map(str, shape))
    return f"{name}, {N_PARTICIPANTS} participants, {cells} cells, {count:,} permutations"


def against_mne(name: str, shape: tuple[int, ...], count: int) -> Entry:
    def build() -> Race:
        maps = simulate(shape)[:, 0]
        shared = {"n_permutations": count + 1, "tail": 1, "verbose": "error"}
        clusters = partial(mne.stats.permutation_cluster_1samp_test, maps, **shared)
        correction, peer = {
            "Maximum t": (
                "max",
                partial(mne.stats.permutation_t_test, maps.reshape(len(maps), -1), **shared),
            ),
            "Clusters": ("cluster", partial(clusters, threshold=stats.t.isf(0.05, len(maps) - 1))),
            "TFCE": (fw.TFCE(step=STEP), partial(clusters, threshold={"start": 0, "step": STEP})),
        }[name]
        ours = partial(fw.group, maps, chance=0, correction=correction, n_permutations=count)
        peers = {f"MNE, n_jobs={n_jobs}": partial(peer, n_jobs=n_jobs) for n_jobs in (1, -1)}
        return Race(ours, peers)

    return titled(name, shape, count), build


def against_numpy(shape: tuple[int, ...], count: int) -> Entry:
    def build() -> Race:
        maps = simulate(shape, 100).reshape(N_PARTICIPANTS, 100, -1)
        picks = np.random.default_rng(1).integers(100, size=(count + 1, N_PARTICIPANTS))
        picks[0] = 0
        options = {"method": "prevalence", "chance": 0, "n_permutations": count}
        ours = partial(fw.group, maps[:, 0], null=maps[:, 1:], **options)
        return Race(ours, {"NumPy": partial(prevalence_p_values, maps, picks)})

    return titled("Prevalence", shape, count), build


def races() -> Iterator[Entry]:
    course, matrix, volume = (200,), (100, 100), (30, 32, 32)
    yield against_mne("Maximum t", course, 10_000)
    yield against_mne("Maximum t", volume, 1000)
    yield against_mne("Clusters", course, 10_000)
    yield against_mne("Clusters", matrix, 1000)
    yield against_mne("Clusters", volume, 1000)
    yield against_mne("TFCE", course, 1000)
    yield against_mne("TFCE", volume, 100)
    yield against_numpy(course, 1_000_000)
    yield against_numpy(volume, 20_000)
