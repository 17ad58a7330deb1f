"""A backup of any SQLite store, in a folder and in S3. test_faults.py has a real study whose disk is lost."""

import os
import random
import shutil
import sqlite3
import threading
from contextlib import closing
from types import SimpleNamespace

import psutil
import pytest

from paratope.errors import InputError, StudyError
from paratope.pipelines.backup import backed_up, restore, saving
from paratope.pipelines.backup.remote import Remote
from paratope.pipelines.file_system import refuse_network
from tests.pipelines.support import wait_for


def grow(workspace, rows, name="s", size=10_000):
    """Each row goes into two tables at once, so a torn copy would show."""
    (folder := workspace / "studies" / name).mkdir(parents=True, exist_ok=True)
    with closing(sqlite3.connect(folder / "study.db")) as db:
        db.executescript("PRAGMA journal_mode = WAL; PRAGMA synchronous = OFF")
        db.executescript("CREATE TABLE IF NOT EXISTS a (x); CREATE TABLE IF NOT EXISTS b (x)")
        for row in range(rows):
            with db:
                db.execute("INSERT INTO a VALUES (?)", (random.Random(row + rows).randbytes(size),))
                db.execute("INSERT INTO b VALUES (0)")


def rows(workspace, name="s"):
    with closing(sqlite3.connect(workspace / "studies" / name / "study.db")) as db:
        assert db.execute("PRAGMA integrity_check").fetchone() == ("ok",)
        a, b = db.execute("SELECT (SELECT count(*) FROM a), (SELECT count(*) FROM b)").fetchone()
    assert a == b
    return a


def run(workspace, uri, more_rows):
    with backed_up(workspace, "s", str(uri), print):
        grow(workspace, more_rows)


def restored(uri, workspace):
    restore(str(uri), workspace, print)
    return rows(workspace)


@pytest.fixture
def s3(monkeypatch):
    """A bucket on loopback. Credentials, region and endpoint are all given, so that nothing else is asked."""
    moto = pytest.importorskip("moto.server")
    monkeypatch.setenv("AWS_EC2_METADATA_DISABLED", "true")
    server = moto.ThreadedMotoServer("127.0.0.1", port=0, verbose=False)
    server.start()
    options = f"region=us-east-1&scheme=http&endpoint_override=127.0.0.1:{server.get_host_and_port()[1]}"
    yield f"s3://key:hush@bucket/copy?{options}&allow_bucket_creation=true"
    server.stop()


@pytest.fixture
def folder(tmp_path):
    return str(tmp_path / "my copy?")


@pytest.mark.parametrize("kind", ["folder", "s3"])
def test_a_workspace_comes_back_and_goes_on(request, tmp_path, capsys, kind):
    uri, first, second = request.getfixturevalue(kind), tmp_path / "first", tmp_path / "second"
    grow(first, 1, name="an older study")
    kept = ["datasets/tables/abc.parquet", "datasets/names/mine.json", "studies/s/study.log"]
    for path in [*kept, "mlflow.db", "studies/s/mirror-1.db"]:
        (first / path).parent.mkdir(parents=True, exist_ok=True)
        (first / path).write_text(path)
    run(first, uri, 40)
    assert restored(uri, second) == 40
    assert rows(second, "an older study") == 1
    assert [(second / path).read_text() for path in kept] == kept
    assert not list(second.rglob("m*.db"))
    run(second, uri, 2)
    assert restored(uri, tmp_path / "third") == 42

    with pytest.raises(InputError, match="from elsewhere") as refusal:
        run(first, uri, 1)
    assert "hush" not in str(refusal.value) + capsys.readouterr().out


def test_only_what_changed_is_sent_and_what_is_obsolete_goes(tmp_path, monkeypatch):
    run(tmp_path / "ws", tmp_path / "copy", 500)
    sent, write = [], Remote.write
    monkeypatch.setattr(Remote, "write", lambda *call: (sent.append(len(call[2])), write(*call)))
    for more in (1, 2, 3, 4):
        sent.clear()
        run(tmp_path / "ws", tmp_path / "copy", more)
        assert sum(sent) < 1_000_000
    assert sum(file.stat().st_size for file in (tmp_path / "copy").rglob("*")) < 6_200_000
    assert restored(tmp_path / "copy", tmp_path / "back") == 510


def test_copies_made_while_the_store_is_written_are_consistent(tmp_path, monkeypatch):
    monkeypatch.setattr(saving, "_SHORTEST_PAUSE", 0.05)
    monkeypatch.setattr(saving, "_PAUSE_PER_SECOND_OF_WORK", 1)
    enough, seen = threading.Event(), set()

    def write():
        while not enough.wait(0.001):
            grow(tmp_path / "ws", 5, size=100)

    def look():
        shutil.rmtree(tmp_path / "back", ignore_errors=True)
        seen.add(restored(tmp_path / "copy", tmp_path / "back"))
        return len(seen) == 3

    grow(tmp_path / "ws", 1)
    with backed_up(tmp_path / "ws", "s", str(tmp_path / "copy"), print):
        (writer := threading.Thread(target=write)).start()
        try:
            wait_for((tmp_path / "copy/studies/s/manifest.json").exists)
            wait_for(look)
        finally:
            enough.set()
            writer.join()


def test_a_copy_that_is_cut_short_leaves_the_last_one_and_is_reported(tmp_path, monkeypatch):
    run(tmp_path / "ws", tmp_path / "copy", 30)
    write = Remote.write

    def fill_the_disk(remote, path, content):
        write(remote, path, content[:10])
        if content:
            raise OSError("No space left on device")

    with monkeypatch.context() as patch, pytest.raises(StudyError, match="its backup is not"):
        patch.setattr(Remote, "write", fill_the_disk)
        run(tmp_path / "ws", tmp_path / "copy", 40)
    assert restored(tmp_path / "copy", tmp_path / "back") == 30
    run(tmp_path / "ws", tmp_path / "copy", 0)
    assert restored(tmp_path / "copy", tmp_path / "later") == 70


def test_restoring_replaces_only_a_damaged_study(tmp_path):
    copy, workspace = tmp_path / "copy", tmp_path / "ws"
    run(workspace, copy, 30)
    grow(workspace, 5)
    assert restored(copy, workspace) == 35

    grow(tmp_path / "other", 2)
    with pytest.raises(InputError, match="has another study 's'"):
        restored(copy, tmp_path / "other")
    assert rows(tmp_path / "other") == 2

    os.truncate(workspace / "studies/s/study.db", 50_000)
    with pytest.raises(StudyError), backed_up(workspace, "s", str(copy), print):
        pass
    assert restored(copy, workspace) == 30
    assert [file.stat().st_size for file in workspace.glob("damaged-s-*/study.db")] == [50_000]


def test_a_damaged_copy_fails_alone(tmp_path):
    grow(tmp_path / "ws", 3, name="broken")
    run(tmp_path / "ws", tmp_path / "copy", 4)
    next((tmp_path / "copy/studies/broken/blocks").iterdir()).write_bytes(b"?")
    with pytest.raises(InputError, match="copy of 'broken' .* is damaged"):
        restored(tmp_path / "copy", tmp_path / "back")
    assert [study.name for study in (tmp_path / "back/studies").iterdir()] == ["s"]


def test_places_that_cannot_be_backups_are_refused_at_once(tmp_path):
    (tmp_path / "file").touch()
    refusals = {tmp_path / "file/copy": "Cannot write", tmp_path / "ws/copy": "outside", "tape://x": "give a folder"}
    for uri, message in refusals.items():
        with pytest.raises(InputError, match=message):
            run(tmp_path / "ws", uri, 1)
    with pytest.raises(InputError, match="no backup in"):
        restored(tmp_path / "nothing", tmp_path / "ws")
    assert not (tmp_path / "ws").exists()


@pytest.mark.parametrize("kind", ["nfs4", "lustre", "fuse.sshfs"])
def test_a_workspace_on_a_network_file_system_is_refused(tmp_path, monkeypatch, kind):
    types = [("/", "ext4"), (tmp_path / "home", "autofs"), (tmp_path / "home", kind), (tmp_path / "home/disk", "xfs")]
    mounts = [SimpleNamespace(mountpoint=str(path), fstype=name) for path, name in types]
    monkeypatch.setattr(psutil, "disk_partitions", lambda all: mounts)
    (tmp_path / "link").symlink_to(tmp_path / "home")
    for remote in ("home/me/ws", "link/ws"):
        with pytest.raises(InputError, match="network file system"):
            refuse_network(tmp_path / remote)
    refuse_network(tmp_path / "home/disk/ws")
    refuse_network(tmp_path / "homely")
