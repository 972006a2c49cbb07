"""One S3 bucket, through Arrow. Credentials come from the usual AWS variables and files."""

import os
from typing import Any

import pyarrow as pa
from pyarrow import fs

from mutuals.storage.remote import Upload, remote
from mutuals.storage.stores import Entry

# Arrow uploads in parts of a fixed size, and S3 takes 10,000 of them.
PART_BYTES = 10 << 20
MAX_FILE_BYTES = 10_000 * PART_BYTES
MAX_QUEUED_BYTES = 16 * PART_BYTES


class S3Store:
    @remote
    def __init__(self, bucket: str) -> None:
        endpoint = os.environ.get("AWS_ENDPOINT_URL_S3") or os.environ.get("AWS_ENDPOINT_URL")
        self._bucket = bucket
        self._files = fs.S3FileSystem(
            endpoint_override=endpoint,
            region=None if endpoint else fs.resolve_s3_region(bucket),
            connect_timeout=10,
            request_timeout=60,
        )

    def _key(self, path: str) -> str:
        return self._bucket + path.rstrip("/")

    @remote
    def entry(self, path: str) -> Entry | None:
        found = self._files.get_file_info(self._key(path))
        return None if found.type == fs.FileType.NotFound else _entry(found)

    @remote
    def children(self, path: str) -> list[Entry]:
        return [_entry(found) for found in self._files.get_file_info(fs.FileSelector(self._key(path)))]

    @remote
    def open(self, path: str) -> pa.NativeFile:
        return self._files.open_input_file(self._key(path))

    @remote
    def create(self, path: str) -> Upload:
        return _BoundedUpload(self._files.open_output_stream(self._key(path), compression=None))

    @remote
    def delete(self, path: str) -> None:
        self._files.delete_file(self._key(path))


class _BoundedUpload(Upload):
    """Arrow queues parts without limit, and reports a failed one only when it is flushed."""

    _flushed = 0

    @remote
    def write(self, data: Any) -> int:
        if self._file.tell() + len(data) > MAX_FILE_BYTES:
            raise OSError(f"a file on S3 can be at most {MAX_FILE_BYTES >> 30} GiB; split it with --parts N")
        size = int(self._file.write(data))
        if self._file.tell() - self._flushed >= MAX_QUEUED_BYTES:
            self._file.flush()
            self._flushed = self._file.tell()
        return size


def _entry(found: fs.FileInfo) -> Entry:
    return Entry(
        found.base_name, found.type == fs.FileType.Directory, found.size, (found.mtime_ns or 0) / 1e9
    )
