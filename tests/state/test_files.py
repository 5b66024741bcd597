import pytest

from truegreen.state.files import make_folder, renew, write_atomically
from truegreen.state.locks import try_lock


@pytest.fixture
def home(tmp_path, monkeypatch):
    monkeypatch.setenv("TRUEGREEN_HOME", str(tmp_path))
    (tmp_path / "cache").mkdir()
    return tmp_path


def lock(path):
    with try_lock(path) as held:
        assert held


def write(path):
    write_atomically(path, "text")


@pytest.mark.parametrize("use", [make_folder, renew, write, lock])
def test_a_file_in_a_folders_place_is_removed_with_a_warning(home, use, capsys):
    (home / "cache/folder").touch()
    use(home / "cache/folder/deep/inner")
    assert (home / "cache/folder/deep/inner").exists()
    assert capsys.readouterr().err == f"warning: removed damaged state: {home}/cache/folder\n"


@pytest.mark.parametrize("use", [write, lock])
def test_a_folder_in_a_files_place_is_removed(home, use):
    (home / "cache/file/inner").mkdir(parents=True)
    use(home / "cache/file")
    assert (home / "cache/file").is_file()


@pytest.mark.parametrize("name", ["mine/file", "cache/link/file", "cache/../mine/file", "state"])
def test_no_file_outside_the_state_folders_is_removed(home, name):
    (home / "mine").mkdir()
    (home / "mine/file").touch()
    (home / "state").touch()
    (home / "cache/link").symlink_to(home / "mine")
    with pytest.raises(NotADirectoryError):
        make_folder(home / name / "inner")
    assert (home / name).is_file()


@pytest.mark.parametrize("name", ["mine/folder", "cache/link/folder", "cache/../mine/folder", "cache"])
def test_no_folder_outside_the_state_folders_is_removed(home, name):
    (home / "mine/folder").mkdir(parents=True)
    (home / "cache/link").symlink_to(home / "mine")
    with pytest.raises(IsADirectoryError):
        write(home / name)
    assert (home / name).is_dir()
