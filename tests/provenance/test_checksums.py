import tracemalloc

import numpy as np
import pandas as pd
import pytest

from foldwise.checksums import checksum, file_checksum

VALUES = np.random.default_rng(0).standard_normal((40, 30, 500))


def test_a_file_has_the_published_sha256(tmp_path):
    (tmp_path / "abc").write_bytes(b"abc")
    expected = "ba7816bf8f01cfea414140de5dae2223b00361a396177a9cb410ff61f20015ad"  # FIPS 180-2
    assert file_checksum(tmp_path / "abc") == expected


@pytest.mark.parametrize(
    "view", [np.s_[::2], np.s_[..., ::3], np.s_[::-1, :, 1:], np.s_[:, :1], np.s_[:0]]
)
def test_a_strided_view_has_the_checksum_of_its_copy(view):
    assert checksum(VALUES[view]) == checksum(VALUES[view].copy())


def test_values_shape_type_labels_and_boundaries_all_count():
    changed, square = VALUES.copy(), VALUES[0, :, :30].copy()
    changed[-1, -1, -1] = np.nextafter(changed[-1, -1, -1], 9)
    frame = pd.DataFrame({"a": [1, 2], "b": ["x", "y"]})
    others = [changed, VALUES.reshape(30, 40, 500), VALUES.view(np.int64), square, square.T]
    others += [frame, frame.set_axis([1, 0]), frame.rename(columns={"a": "c"}), frame["b"]]
    others += [frame.replace("y", "z")]
    sums = [*map(checksum, [VALUES, *others]), checksum("ab", "c"), checksum("a", "bc")]
    assert len(set(sums)) == len(sums)


def test_equal_text_has_one_checksum_however_it_is_held():
    assert checksum(np.array(["a", "bc"], "U9")) == checksum(np.array(["a", "bc"], object))


def test_no_input_is_copied_whole(tmp_path):
    np.save(tmp_path / "values.npy", VALUES)
    mapped = np.load(tmp_path / "values.npy", mmap_mode="r")
    tracemalloc.start()
    checksum(VALUES.T, VALUES[..., 1:], VALUES.ravel()[::2], mapped, mapped[::2])
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < VALUES.nbytes / 5
