"""The hidden names that results are written under, and what a killed run leaves of them."""

import os
import re
import time
from contextlib import suppress

from mutuals.storage.stores import Entry, Location, RenamingStore

_SUFFIX = ".mutuals-staging"
# Folders that end so are deleted, so it must be no name that a user would give a copy.
_ASIDE_SUFFIX = ".mutuals-replaced"
_ABANDONED_AFTER_SECONDS = 24 * 3600


def is_staging(name: str) -> bool:
    return name.endswith(_SUFFIX)


def staging_place(folder: Location, target: Location) -> Location:
    """A new name in `folder` under which to write `target`, or `target` itself where nothing is renamed."""
    if not isinstance(target.store, RenamingStore):
        return target
    return folder / f"{_prefix(target)}{os.urandom(6).hex()}{_SUFFIX}"


def remove(location: Location) -> None:
    with suppress(OSError):
        location.store.delete(location.path)


def remove_abandoned(folder: Location, target: Location) -> None:
    """Clear `folder` of what was staged for `target` too long ago for its run to be alive."""
    for child in _listed(folder):
        is_ours = child.name.startswith(_prefix(target)) and is_staging(child.name)
        if is_ours and time.time() - child.modified > _ABANDONED_AFTER_SECONDS:
            remove(folder / child.name)


def replace_folder(store: RenamingStore, staged: Location, target: Location) -> None:
    """Put `staged` in the place of `target`. If that takes two steps, `restore_folder` mends a kill."""
    replaced = _set_aside(target)
    if store.exchange(staged.path, target.path):
        remove(staged)
    else:
        aside = target.parent / f"{target.name}.earlier-{os.urandom(4).hex()}{_ASIDE_SUFFIX}"
        try:
            store.rename(target.path, aside.path)
            store.rename(staged.path, target.path)
        except BaseException:
            with suppress(OSError):  # fails unless the first step alone was taken
                store.rename(aside.path, target.path)
            raise
        replaced.append(aside)
    for folder in replaced:
        # Renamed first, so that a half-deleted result can never be restored.
        with suppress(OSError):
            store.rename(folder.path, staged.path)
            store.delete(staged.path)


def restore_folder(target: Location) -> bool:
    """Give a missing `target` back the result that a killed run had set aside. Return whether it had."""
    if not isinstance(store := target.store, RenamingStore) or not (earlier := _set_aside(target)):
        return False
    store.rename(earlier[-1].path, target.path)
    return True


def _set_aside(target: Location) -> list[Location]:
    """Oldest first."""
    name = re.compile(re.escape(target.name) + r"\.earlier-[0-9a-f]{8}" + re.escape(_ASIDE_SUFFIX))
    found = [child for child in _listed(target.parent) if child.is_folder and name.fullmatch(child.name)]
    return [target.parent / child.name for child in sorted(found, key=lambda child: child.modified)]


def _listed(folder: Location) -> list[Entry]:
    try:
        return folder.children()
    except OSError:  # a folder may be open to writing and closed to listing
        return []


def _prefix(target: Location) -> str:
    return f".{target.name[:48]}."  # short enough for any file system's limit on names
