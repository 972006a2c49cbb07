"""Blocks as the bytes of a text format."""

from dataclasses import replace
from functools import lru_cache
from itertools import count
from typing import Any

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from mutuals.errors import OutputError
from mutuals.graph.block import Block
from mutuals.graph.ids import Mask, bytes_of, text_array, words_of
from mutuals.kernels.text import LINE_A_USER, Pieces, Words, format_rows
from mutuals.notices import log
from mutuals.write import escape
from mutuals.write.dialects import DIALECTS
from mutuals.write.options import Style

# More than a word, since Numba would compile a second kernel for a view of one word alone.
_SLACK = 16
_CHARACTER_NAMES = {"\t": "a tab", "\n": "a line break", "\r": "a line break", ",": "a comma"}


def pieces_of(text: pa.LargeStringArray) -> Pieces:
    starts, data = bytes_of(text)
    return Pieces(starts.view(np.uint64), words_of(data, "="))


NO_PIECES = pieces_of(text_array([]))._replace(starts=np.empty(0, np.uint64))


class TextEncoder:
    """Escapes each id once, then encodes any block with the same columns, on any thread."""

    def __init__(self, empty: Block, style: Style) -> None:
        self._empty, self._style = empty, style
        self._format, self._ids = style.format, empty.people.text
        # JSON has escapes of its own for control characters.
        shown = escape.for_terminal(self._ids) if style.on_terminal and style.format != "jsonl" else self._ids
        self._dialect = dialect = DIALECTS[style.format](shown, empty.to_batch().schema.names)
        self.header = f"{dialect.header}\n".encode() if dialect.header and style.header else b""

        spellings = (dialect.user_ids, dialect.candidate_ids, dialect.via_ids)
        distinct = {id(ids): ids for ids in spellings if ids is not None}
        pieces = {key: pieces_of(ids) for key, ids in distinct.items()}
        self._spellings = [pieces.get(id(ids), NO_PIECES) for ids in spellings]
        self._marks = pieces_of(text_array(dialect.marks()))
        self._unfit = escape.holding(shown, dialect.reserved)
        self._formula_notices = count()
        self._bytes_a_line = 0.0

    def encode(self, block: Block) -> pa.Buffer:
        if block.people is not self._empty.people:
            # A block from another machine brings its own people.
            encoder = TextEncoder(replace(self._empty, people=block.people), self._style)
            encoder._formula_notices = self._formula_notices
            return encoder.encode(block)
        self._check_ids(block)
        dialect = self._dialect
        ranks = counts = scores = NO_PIECES
        if block.ranked and dialect.rank:
            ranks = _numbers(dialect.rank, np.diff(block.offsets))
        if block.mutual is not None and dialect.mutual:
            counts = _numbers(dialect.mutual, block.mutual)
        if block.score is not None and dialect.before_score:
            scores = pieces_of(dialect.spell_scores(block.score))
        arguments: tuple[Any, ...] = (
            *(dialect.lines, self._marks, *self._spellings, ranks, counts, scores),
            _plain(block.users, np.uint32),
            _plain(block.offsets, np.int64),
            _plain(block.candidates, np.uint32),
            _plain(block.mutual, np.uint32),
            _plain(block.via_offsets, np.int64),
            _plain(block.via, np.uint32),
        )
        # The last block's density is the guess at this one's size. A low guess costs a second pass.
        lines = len(block.users) + len(block.candidates)
        room, size = -1, int(1.25 * self._bytes_a_line * lines)
        while size > room:
            room, text = size, pa.allocate_buffer(size + _SLACK)
            words: Words = np.ndarray(size + _SLACK - 7, np.uint64, text, strides=(1,))
            size = int(format_rows(words, *arguments))
        self._bytes_a_line = size / lines if size else self._bytes_a_line
        return text.slice(0, size)

    def _check_ids(self, block: Block) -> None:
        if (unfit := self._first_written(self._unfit, block)) is not None:
            cause = next(_CHARACTER_NAMES[each] for each in self._dialect.reserved if each in unfit)
            raise OutputError(
                f"--format {self._format} cannot hold the id {unfit!r}, which has {cause}; "
                "use --format csv, jsonl or parquet"
            )
        formula = self._first_written(self._dialect.formulas, block)
        if formula is not None and next(self._formula_notices) == 0:
            log.warning(
                f"ids that a spreadsheet would run as formulas, such as {formula!r}, got a leading "
                "apostrophe; --format tsv, jsonl and parquet keep them as they are"
            )

    def _first_written(self, marked: Mask | None, block: Block) -> str | None:
        if marked is None:
            return None
        every_user = self._dialect.lines == LINE_A_USER
        written = np.r_[
            block.users if every_user else block.users[np.diff(block.offsets) > 0], block.candidates
        ]
        found = written[marked[written]]
        return self._ids[int(found[0])].as_py() if len(found) else None


def _plain(array: NDArray[Any] | None, dtype: type) -> NDArray[Any]:
    """The one kind of array that the kernel is compiled for."""
    return np.empty(0, dtype) if array is None else np.require(array, dtype, ("C", "W"))


def _numbers(template: str, values: NDArray[Any]) -> Pieces:
    """Piece `n` is the number `n`, for all of `values`."""
    return _numbers_below(template, 1 << int(values.max(initial=0)).bit_length())


@lru_cache(maxsize=32)
def _numbers_below(template: str, end: int) -> Pieces:
    return pieces_of(text_array(map(template.format, range(end))))
