"""Keeping a workspace off network file systems, on which SQLite's locks and shared memory cannot be trusted."""

from pathlib import Path

import psutil

from paratope.errors import InputError

_SHARED_DISKS = "nfs nfs3 nfs4 cifs smb3 smbfs afs afpfs ceph ceph-fuse glusterfs gfs2 ocfs2"
_PARALLEL = "lustre gpfs beegfs panfs wekafs pvfs2 daos quobyte mfs juicefs"
_REMOTE_FOLDERS = "sshfs rclone s3fs gcsfuse mountpoint-s3 davfs webdav"
_NETWORK_TYPES = frozenset(f"{_SHARED_DISKS} {_PARALLEL} {_REMOTE_FOLDERS}".split())


def refuse_network(workspace: Path) -> None:
    """Call it before anything is written there."""
    kind = _file_system_of(workspace.resolve())
    if kind in _NETWORK_TYPES:
        raise InputError(
            f"{workspace} is on a network file system ({kind}), where a study could be corrupted. "
            "Give --workspace a folder on a local disk; `run --backup FOLDER` can keep a copy on the network."
        )


def _file_system_of(path: Path) -> str:
    types = {Path(mount.mountpoint): mount.fstype for mount in psutil.disk_partitions(all=True)}
    nearest = next((types[folder] for folder in (path, *path.parents) if folder in types), "")
    return nearest.removeprefix("fuse.")
