"""An evaluation, or a model's validation, in words and rows. The terminal and the report share them."""

from collections.abc import Mapping
from typing import Any

from mutuals.notices import counted
from mutuals.quality.evaluation import Evaluation
from mutuals.quality.metrics import Estimate

Table = list[list[str]]


def setting(evaluation: Evaluation) -> list[str]:
    hidden, users = counted(evaluation.hidden_friendships, "friendship"), counted(evaluation.users, "user")
    sample = f"{evaluation.scored_users:,} sampled from " * (evaluation.scored_users < evaluation.users)
    return [
        f"Hidden: {hidden}, {evaluation.split}. Visible: {evaluation.visible_friendships:,}.",
        f"Scored: {sample}the {users} with a hidden friendship (seed {evaluation.seed}).",
        f"Users who get any suggestion: {_shown(evaluation.users_with_suggestions)}.",
        f"Hidden friendships that were second-degree: {_shown(evaluation.second_degree)}.",
    ]


def metric_table(evaluation: Evaluation) -> Table:
    k = evaluation.k
    rows = [["score", f"recall@{k}", f"precision@{k}", f"hit rate@{k}", f"NDCG@{k}", f"MRR@{k}"]]
    for name, each in evaluation.scores.items():
        rows.append([name, *map(_shown, (each.recall, each.precision, each.hit_rate, each.ndcg, each.mrr))])
    return rows


def verdict(evaluation: Evaluation) -> list[str]:
    best = evaluation.best_plain
    lines = [f"Brackets hold 95% intervals. The plain score with the best recall is {best}."]
    for name, each in evaluation.scores.items():
        if name == "learned" and evaluation.learned and not evaluation.learned.forest:
            lines.append(f"Training found no gain, so `learned` ranks by {evaluation.learned.score}.")
        elif name in ("model", "learned"):
            lines.append(f"Recall of `{name}` minus that of {best}: {_shown(each.gain, '+')}.")
    return lines


def validation_table(training: Mapping[str, Any]) -> Table:
    rows = [[name, _shown(Estimate(**recall))] for name, recall in training["recall"].items()]
    return [["score", f"recall@{training['k']}"], *rows]


def validation_setting(training: Mapping[str, Any]) -> list[str]:
    # Links of one moment stay together, so the newest may be far more than a tenth.
    part = "the newest" if training["hidden"] == "newest" else "a random tenth"
    friendships, users = counted(training["friendships"], "friendship"), training["validation_users"]
    return [f"Validation on {part} of the {friendships}, for {counted(users, 'user')}, with 95% intervals:"]


def validation_verdict(training: Mapping[str, Any]) -> list[str]:
    best = training["best_plain"]
    if training["gain"] is None:
        return [f"Too few examples to learn from, so the model holds the best plain score, {best}."]
    gain = f"Recall of `learned` minus that of {best}, the best plain score: "
    held = "the learned score" if training["ranks_by"] == "learned" else f"{best}, as that is no clear gain"
    return [f"{gain}{_shown(Estimate(**training['gain']), '+')}.", f"The model holds {held}."]


def aligned(table: Table) -> list[str]:
    widths = [max(map(len, column)) for column in zip(*table, strict=True)]
    return ["  ".join(map(str.ljust, row, widths)).rstrip() for row in table]


def _shown(estimate: Estimate, sign: str = "") -> str:
    value, low, high = (f"{each:{sign}.3f}" for each in (estimate.value, estimate.low, estimate.high))
    # Without their leading zeros, five intervals fit a line of 120 columns.
    return f"{value} [{low} {high}]".replace("0.", ".")
