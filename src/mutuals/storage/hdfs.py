"""One HDFS cluster, through hdfs-native, which needs no JVM."""

import os
import posixpath
import re
from contextlib import suppress
from pathlib import Path
from xml.etree import ElementTree

import pyarrow as pa
from hdfs_native import Client, FileReader, FileStatus, WriteOptions

from mutuals.storage.remote import Upload, as_os_error, remote
from mutuals.storage.stores import Entry


class HdfsStore:
    @remote
    def __init__(self, root: str) -> None:
        # An address with a port is one NameNode, so there is no failover to wait minutes for.
        retries = {"dfs.client.failover.max.attempts": "2"} if root.rpartition(":")[2].isdigit() else None
        self._client = Client(None if root == "hdfs://" else root, retries)
        self._umask = _configured_umask()

    @remote
    def entry(self, path: str) -> Entry | None:
        try:
            return _entry(self._client.get_file_info(path))
        except FileNotFoundError:
            return None

    @remote
    def children(self, path: str) -> list[Entry]:
        return [_entry(status) for status in self._client.list_status(path)]

    @remote
    def open(self, path: str) -> pa.NativeFile:
        return pa.PythonFile(_Download(self._client.read(path).inner), mode="r")

    @remote
    def create(self, path: str) -> Upload:
        options = WriteOptions(permission=0o666 & ~self._umask, overwrite=True, create_parent=False)
        return Upload(self._client.create(path, options))

    @remote
    def delete(self, path: str) -> None:
        self._client.delete(path, recursive=True)

    @remote
    def make_folder(self, path: str) -> None:
        self._client.mkdirs(path, 0o777 & ~self._umask, create_parent=True)

    def rename(self, source: str, target: str) -> None:
        # Not `remote`: a rename must not land after the clean-up that an interrupt starts.
        with as_os_error():
            self._client.rename(source, target, overwrite=True)

    def exchange(self, staged: str, target: str) -> bool:
        return False

    @remote
    def copy_access(self, source: str, target: str) -> None:
        found = self._client.get_file_info(source)
        # Only the superuser may give a file away, but anyone may choose among their own groups.
        for owner in (None, found.owner):
            with suppress(RuntimeError):
                self._client.set_owner(target, owner, found.group)
        with suppress(RuntimeError):  # a cluster may have ACLs turned off
            self._client.remove_acl(target)
            if entries := self._client.get_acl_status(source).entries:
                self._client.modify_acl_entries(target, entries)
        self._client.set_permission(target, found.permission)


class _Download(FileReader):
    read = remote(FileReader.read)


def _configured_umask() -> int:
    """Hadoop leaves the umask to its clients, and hdfs-native does not read it."""
    home = os.environ.get("HADOOP_HOME", "")
    folder = os.environ.get("HADOOP_CONF_DIR", home and f"{home}/etc/hadoop")
    umask = "022"
    for name in ("core-site.xml", "hdfs-site.xml") if folder else ():
        with suppress(FileNotFoundError, ElementTree.ParseError):
            for setting in ElementTree.parse(Path(folder, name)).iter("property"):
                if setting.findtext("name", "").strip() == "fs.permissions.umask-mode":
                    umask = setting.findtext("value", "").strip()
    return int(umask, 8) if re.fullmatch(r"[0-7]+", umask) else 0o077


def _entry(status: FileStatus) -> Entry:
    return Entry(
        posixpath.basename(status.path), status.isdir, status.length, status.modification_time / 1000
    )
