"""A service, opened from an input and a state."""

from collections.abc import Iterator, Mapping
from contextlib import ExitStack, contextmanager
from dataclasses import replace
from typing import Any

import numpy as np
import pyarrow as pa

from mutuals.api import OpenInput, open_input
from mutuals.declare import flag
from mutuals.graph.ids import convert, joined
from mutuals.parallel import thread_count
from mutuals.quality.model import load_model
from mutuals.query.options import JOB_OPTIONS, RULE_WIDTHS, Each, QueryOptions
from mutuals.query.rules import Columns, RuleReader, find_reporting_unknown
from mutuals.read.options import ReadOptions
from mutuals.service.answers import Answers
from mutuals.service.ids import IdRules
from mutuals.service.live import LiveGraph
from mutuals.service.service import Service
from mutuals.service.turns import Turns
from mutuals.service.writer import Writer
from mutuals.state.replay import with_people
from mutuals.state.schema import folder_of
from mutuals.state.spelling import has_uuids
from mutuals.state.store import Store


@contextmanager
def open_service(source: Any, keywords: Mapping[str, Any]) -> Iterator[Service]:
    options, reading = QueryOptions.pick(keywords), ReadOptions.pick(keywords)
    model = None if options.model is None else load_model(options.model)
    with ExitStack() as stack:
        # Before the long read, so that a second server is refused at once.
        store = None if options.state is None else Store(folder_of(options.state), reading.links)
        if store:
            stack.callback(store.close)
        with open_input(source, keywords, JOB_OPTIONS["serve"]) as opened:
            is_uuid = has_uuids(opened.graph.people)
            if store and is_uuid:
                store.match_uuids()
            ids = IdRules(pa.uuid() if is_uuid else pa.int64() if reading.id_type == "int64" else None)
            live = _live_graph(opened, ids)
            if model:
                model.check_fit(opened.graph)
        # The service runs for long, and should not keep the memory that reading took.
        del opened
        pa.default_memory_pool().release_unused()
        answers, turns = Answers(live, ids, options, model), Turns(thread_count(options.threads))
        answers.warm_up()
        yield Service(answers, turns, Writer(store, live, ids, turns) if store else None)


class _AlreadyRead(RuleReader):
    def read(self, source: Columns, width: int, name: str) -> Columns:
        return source


def _live_graph(opened: OpenInput, ids: IdRules) -> LiveGraph:
    """Everyone whom a rule names gets a seat, so that the rule holds from their first link on."""
    people, choices = opened.graph.people, opened.reader.choices
    named: Columns = [column for choice in choices.values() for column in choice.made]
    sources: dict[str, Any] = {}
    for rule, width in RULE_WIDTHS.items():
        if (given := getattr(opened.options, rule)) is not None:
            sources[rule] = Each(opened.reader.read(source, width, rule) for source in given)
            for columns in sources[rule]:
                members = columns[:1] if rule == "groups" else columns
                find_reporting_unknown(people, members, flag(rule))
                named += members
    if ids.required is not None:
        named = [pa.chunked_array([convert(joined(column), ids.required)[0]]) for column in named]
    graph = with_people(opened.graph, named)
    absent = np.zeros(len(people), np.bool_) if graph.people is people else people.find(graph.people.ids) < 0
    return LiveGraph(
        graph, _AlreadyRead(graph.people, replace(opened.options, **sources), None, choices), absent
    )
