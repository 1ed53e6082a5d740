import pytest

from foldwise.io.atomic import atomic_path


def test_the_file_appears_only_when_complete(tmp_path):
    path = tmp_path / "map.nii.gz"
    with atomic_path(path) as temporary:
        temporary.write_text("new")
        assert temporary.name.endswith(".nii.gz")
        assert not path.exists()
    assert [file.read_text() for file in tmp_path.iterdir()] == ["new"]


def test_a_failed_write_leaves_only_the_earlier_file(tmp_path):
    path = tmp_path / "result.nc"
    path.write_text("old")

    def fail_midway():
        with atomic_path(path) as temporary:
            temporary.write_text("ne")
            raise OSError("No space left on device")

    with pytest.raises(OSError, match="No space"):
        fail_midway()
    assert [file.read_text() for file in tmp_path.iterdir()] == ["old"]
