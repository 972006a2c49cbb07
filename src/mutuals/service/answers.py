"""Reading the live graph. Nothing here may run while the graph is being edited."""

from collections.abc import Iterator
from functools import lru_cache
from itertools import chain, islice, pairwise
from typing import NamedTuple

import numpy as np

from mutuals.engines.given_pairs import pair_block
from mutuals.engines.local import run_locally, walk
from mutuals.engines.passes import explained, scored
from mutuals.graph.block import Block
from mutuals.graph.weights import FAINT_LINKS
from mutuals.kernels.row_facts import sum_over_items
from mutuals.kernels.rows import NO_FLAGS, NO_NUMBERS, Indices
from mutuals.quality.model import Model
from mutuals.quality.rerank import run_with_model
from mutuals.query.job import Job
from mutuals.query.options import SCORES, QueryOptions
from mutuals.service.ids import IdRules
from mutuals.service.live import LiveGraph
from mutuals.service.rows import row_of
from mutuals.service.schemas import (
    Matches,
    MutualFriends,
    Neighbourhood,
    Ranking,
    Recommendations,
    Refused,
    Suggestion,
)

# What a row of the reply costs, in paths, and how much more a path costs with weights or a model.
ROW_COST, SLOW_PATH_COST = 500, 8
# The friends in a neighbourhood, unless more than these connect the user to the suggestions.
FRIENDS_SHOWN = 16
_SEARCH_STEP = 4096
_WARMING_USERS = 16


class Task(NamedTuple):
    job: Job
    model: Model | None
    paths: int
    # About a nanosecond each.
    cost: int


class Answers:
    def __init__(self, live: LiveGraph, ids: IdRules, options: QueryOptions, model: Model | None) -> None:
        self.live, self.ids, self._model, self._min_mutual = live, ids, model, options.min_mutual
        self.scores = [*SCORES, "model"] if model else list(SCORES)
        self.default_score = "model" if model else options.score or "mutual"

    def task(self, names: list[str], ranking: Ranking) -> Task:
        task = self._task(self._find(names), ranking)
        if task.job.plan.normaliser and self.live.graph.has_faint_links:
            raise Refused(422, FAINT_LINKS)
        return task

    def _task(self, users: Indices, ranking: Ranking) -> Task:
        score, model = ranking.score or self.default_score, None
        if score == "model":
            model = self._checked_model(ranking.k)
            score = model.score
        plan = self.live.plans[score]
        options = _options(ranking.k, ranking.explain or None, self._min_mutual)
        each = np.empty(len(users), np.int64)
        sum_over_items(plan.first, plan.second.length, users, each)
        paths, rows = sum(each.tolist()), len(users) * (model.short_list if model else ranking.k)
        cost = paths * (SLOW_PATH_COST if model or self.live.weighted else 1) + rows * ROW_COST
        return Task(Job(self.live.seats, plan, options, users, True, True, NO_FLAGS), model, paths, cost)

    def recommend(self, task: Task) -> Iterator[Recommendations]:
        job = task.job
        if task.model is None and len(job.users) == 1:
            return self._written(walk(job, job.users, task.paths))
        results = run_with_model(job, task.model) if task.model else run_locally(job)
        return chain.from_iterable(results.map(self._written))

    def neighbourhood(self, task: Task) -> Neighbourhood:
        (answer,) = self.recommend(task)
        user, names = int(task.job.users[0]), self.live.roster.names
        shown = dict.fromkeys(name for each in answer["recommendations"] for name in each["via"])
        # A private person's links serve their own suggestions, and nothing else.
        private, friends = bool(self.live.under(user, "private")), row_of(task.job.plan.first, user)
        if not private:
            others = (names[friend] for friend in friends[:FRIENDS_SHOWN] if names[friend] not in shown)
            shown |= dict.fromkeys(islice(others, max(FRIENDS_SHOWN - len(shown), 0)))
        return {**answer, "friend_count": None if private else len(friends), "friends": list(shown)}

    def mutual_friends(self, a: str, b: str, limit: int) -> MutualFriends:
        return self._between(self._find([a, b]), limit)

    def _between(self, pair: Indices, limit: int) -> MutualFriends:
        user, other = pair.reshape(2, 1)
        plan, names = self.live.plans["mutual"], self.live.roster.names
        # Without weights all count the same, and so come in id order.
        plan = plan._replace(first=plan.first._replace(weights=NO_NUMBERS))
        block = explained(scored(pair_block(self.live.seats, user, other), plan), plan, limit)
        assert block.mutual is not None
        assert block.via is not None
        via = [names[friend] for friend in block.via.tolist()]
        return {
            "a": names[user[0]],
            "b": names[other[0]],
            "mutual": int(block.mutual[0]),
            "mutual_friends": via,
        }

    def search(self, prefix: str, limit: int) -> Matches:
        """Someone whom the rules keep out of everyone's suggestions is found only by their whole id."""
        live = self.live
        exact = live.find(self.ids.spelled(prefix))
        found = dict.fromkeys([] if exact is None else [exact])
        spellings = dict.fromkeys(
            [prefix, prefix.title(), prefix.capitalize(), prefix.lower(), prefix.upper()]
        )
        runs = chain.from_iterable(map(live.roster.starting_with, spellings))
        steps = (run[at : at + _SEARCH_STEP] for run in runs for at in range(0, len(run), _SEARCH_STEP))
        for people in steps:
            found |= dict.fromkeys(people[live.on_show(people)][:limit].tolist())
            if len(found) >= limit:
                break
        return {"people": [live.roster.names[person] for person in islice(found, limit)]}

    def warm_up(self) -> None:
        """Load or compile the kernels now, so that no request waits for one."""
        some = np.arange(min(len(self.live.roster.names), _WARMING_USERS), dtype=np.uint32)
        for score in (None, "jaccard"):
            list(self.recommend(self._task(some, Ranking(k=1, explain=1, score=score))))
        self._between(some[[0, 0]], 1)

    def _find(self, names: list[str]) -> Indices:
        people = [self.live.find(self.ids.spelled(name)) for name in names]
        if None in people:
            unknown = [name for name, person in zip(names, people, strict=True) if person is None]
            raise Refused(404, f"the user {unknown[0]!r} is not in the graph", unknown=unknown)
        return np.array(people, np.uint32)

    def _checked_model(self, k: int) -> Model:
        if self._model is None:
            raise Refused(422, "this server has no model; start it with --model FILE")
        if k > self._model.short_list:
            raise Refused(422, f"the model ranks a short list, so k may be at most {self._model.short_list}")
        return self._model

    def _written(self, block: Block) -> Iterator[Recommendations]:
        assert block.mutual is not None
        assert block.score is not None
        names = self.live.roster.names
        via: list[list[str]] = [[]] * len(block.candidates)
        if block.via is not None and block.via_offsets is not None:
            middles = [names[middle] for middle in block.via.tolist()]
            via = [middles[start:stop] for start, stop in pairwise(block.via_offsets.tolist())]
        rows = zip(block.candidates.tolist(), block.mutual.tolist(), block.score.tolist(), via, strict=True)
        for user, (start, stop) in zip(block.users.tolist(), pairwise(block.offsets.tolist()), strict=True):
            suggestions: list[Suggestion] = [
                {"candidate_id": names[candidate], "rank": rank, "mutual": mutual, "score": score, "via": why}
                for rank, (candidate, mutual, score, why) in enumerate(islice(rows, stop - start), 1)
            ]
            yield {"user_id": names[user], "recommendations": suggestions}


@lru_cache(maxsize=256)
def _options(k: int, explain: int | None, min_mutual: int) -> QueryOptions:
    # Requests run side by side, so each keeps to one thread.
    return QueryOptions(k=k, explain=explain, min_mutual=min_mutual, threads=1)
