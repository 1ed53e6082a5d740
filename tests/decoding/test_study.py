import numpy as np
import pytest
from kinds import noise

import foldwise as fw

EACH, Y = [noise(30, 4, seed=k) for k in range(2)], np.arange(30) % 2


def test_a_study_takes_a_beamformer():
    options = {"model": fw.Beamformer(np.ones(4)), "n_permutations": 0}
    results = fw.decode_study(EACH, Y, **options)
    assert [own.score for own in results] == [fw.decode(X, Y, **options).score for X in EACH]


@pytest.mark.parametrize("twice", [["a.npy", "./a.npy"], [["a.npy", "b.npy"], ["b.npy", "a.npy"]]])
def test_nobody_gets_a_template_from_their_own_files(twice, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    np.save("a.npy", EACH[0])
    np.save("b.npy", EACH[1])
    with pytest.raises(fw.InputError, match="each given once"):
        fw.decode_study(twice, Y, model=fw.PostHoc(pattern=fw.GrandAverage()))
