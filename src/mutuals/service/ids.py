"""Ids from requests and rules, spelled as the graph spells them."""

from dataclasses import dataclass

import pyarrow as pa

from mutuals.graph.ids import as_text, convert, text_array
from mutuals.read.columns import MAX_ID_BYTES
from mutuals.write.controls import printable


@dataclass(frozen=True)
class IdRules:
    # The type that every id must fit: UUID if the input's ids have that type, or a pinned int64.
    required: pa.DataType | None

    def spelled(self, name: str) -> str:
        """UUIDs match in any case, with hyphens or without."""
        if self.required != pa.uuid():
            return name
        uuids, fits = convert(text_array([name]), self.required)
        return str(as_text(uuids)[0].as_py()) if fits[0] else name

    def fault(self, name: str) -> str | None:
        """Why a newcomer cannot have this id. Each would make a later batch job fail or change its types."""
        if printable(name) != name:
            return "holds a control character"
        if len(name.encode()) > MAX_ID_BYTES:
            return f"is longer than an id may be ({MAX_ID_BYTES:,} bytes)"
        if self.required is not None and not convert(text_array([name]), self.required)[1][0]:
            return f"is not {'a UUID' if self.required == pa.uuid() else 'an int64'}, as all ids must be"
        return None
