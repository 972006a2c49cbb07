"""What `mutuals.evaluate` returns."""

import os
from dataclasses import asdict, dataclass, field, replace
from typing import Any

from mutuals.quality.files import write_file
from mutuals.quality.metrics import Estimate
from mutuals.quality.model import Model


@dataclass(frozen=True)
class Quality:
    """How one score did. docs/quality.md defines each figure."""

    recall: Estimate
    precision: Estimate
    hit_rate: Estimate
    ndcg: Estimate
    mrr: Estimate
    # Recall minus that of the best plain score, user by user.
    gain: Estimate
    # For k = 1, 2, ..., and for each of `Evaluation.bands`.
    recall_by_k: list[float]
    recall_by_friends: list[float]


@dataclass(frozen=True)
class Evaluation:
    split: str
    seed: int
    k: int
    visible_friendships: int
    hidden_friendships: int
    # Those with a hidden friendship, and the sample of them that was scored.
    users: int
    scored_users: int
    users_with_suggestions: Estimate
    second_degree: Estimate
    best_plain: str
    scores: dict[str, Quality]
    # Scored users by their number of visible friends.
    bands: dict[str, int]
    # What `learn=True` trained.
    learned: Model | None = field(repr=False, compare=False)

    def to_dict(self) -> dict[str, Any]:
        """What `--format json` prints."""
        return asdict(replace(self, learned=None)) | {"learned": self.learned and self.learned.training}

    def save_report(self, destination: str | os.PathLike[str]) -> None:
        """Write the page of `--report`."""
        from mutuals.quality.report import report_page

        write_file(os.fspath(destination), report_page(self).encode())
