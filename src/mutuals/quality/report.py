"""An evaluation as one HTML page, with its plots inline and nothing to fetch."""

import io
from collections.abc import Callable, Iterable
from html import escape
from typing import Any

from mutuals.extras import require_extra
from mutuals.quality.evaluation import Evaluation
from mutuals.quality.summary import metric_table, setting, verdict

# Okabe and Ito's colours, which stay apart for colour-blind readers.
_LINES = {
    "mutual": ("#000000", "o"),
    "adamic-adar": ("#0072b2", "s"),
    "resource-allocation": ("#009e73", "^"),
    "jaccard": ("#e69f00", "v"),
    "cosine": ("#56b4e9", "x"),
    "model": ("#cc79a7", "P"),
    "learned": ("#d55e00", "D"),
}
_PAGE = """\
<!doctype html>
<html lang="en">
<head>
<meta charset="utf-8">
<meta name="viewport" content="width=device-width, initial-scale=1">
<link rel="icon" href="data:,">
<title>Which score finds real friendships</title>
<style>
body {{ font: 16px/1.5 system-ui, sans-serif; color: #1b1b1b; max-width: 58rem; margin: 2rem auto; }}
main {{ padding: 0 1rem; }}
.wide {{ overflow-x: auto; }}
.wide svg {{ width: 100%; min-width: 36rem; height: auto; }}
table {{ border-collapse: collapse; width: 100%; font-variant-numeric: tabular-nums; }}
th, td {{ padding: .4rem .6rem; border-bottom: 1px solid #ddd; text-align: left; white-space: nowrap; }}
small {{ color: #595959; }}
.best {{ background: #fdf0e6; }}
</style>
</head>
<body>
<main>
<h1>Which score finds real friendships</h1>
<ul>{setting}</ul>
<div class="wide"><table><thead><tr>{header}</tr></thead><tbody>{rows}</tbody></table></div>
{verdict}
<h2>Recall against k</h2>
<p>The share of a user's hidden friends among their first k suggestions, averaged over the users.</p>
<div class="wide" role="img" aria-label="Recall against k, a line for each score">{by_k}</div>
<h2>Recall@{k} by number of friends</h2>
<p>Users are grouped by their visible friends. A group of few users gives a noisy figure.</p>
<div class="wide" role="img" aria-label="Recall by friends, a line for each score">{by_friends}</div>
</main>
</body>
</html>
"""


def report_page(evaluation: Evaluation) -> str:
    require_extra("matplotlib", "learn", "a report")
    header, *rows = metric_table(evaluation)
    scores = evaluation.scores
    best = max(scores, key=lambda name: scores[name].recall.value)

    def by_k(axes: Any) -> None:
        for name, each in scores.items():
            _line(axes, name, range(1, len(each.recall_by_k) + 1), each.recall_by_k, markevery=0.1)
        axes.axvline(evaluation.k, color="#888888", linestyle=":")
        axes.set(xlabel="k, the number of suggestions", ylabel="recall@k", xlim=(0, None))

    def by_friends(axes: Any) -> None:
        bands = [f"{name}\n({users:,})" for name, users in evaluation.bands.items()]
        for name, each in scores.items():
            _line(axes, name, bands, each.recall_by_friends)
        axes.set(xlabel="visible friends (users)", ylabel=f"recall@{evaluation.k}")

    return _PAGE.format(
        setting=_tagged("li", setting(evaluation)),
        header=_tagged("th", header),
        rows="".join(_row(name, cells, name == best) for name, *cells in rows),
        verdict=_tagged("p", (line.replace("`", "") for line in verdict(evaluation))),
        k=evaluation.k,
        by_k=_plot(by_k),
        by_friends=_plot(by_friends),
    )


def _tagged(tag: str, texts: Iterable[str]) -> str:
    return "".join(f"<{tag}>{escape(text)}</{tag}>" for text in texts)


def _row(name: str, cells: list[str], is_best: bool) -> str:
    values = _tagged("td", cells).replace("[", "<small>[").replace("]", "]</small>")
    return f'<tr class="{"best" * is_best}">{_tagged("th", [name])}{values}</tr>'


def _line(axes: Any, name: str, x: Any, y: list[float], **look: Any) -> None:
    colour, marker = _LINES[name]
    axes.plot(x, y, label=name, color=colour, marker=marker, markersize=4, clip_on=False, **look)


def _plot(draw: Callable[[Any], None]) -> str:
    from matplotlib import style
    from matplotlib.figure import Figure

    # A fixed salt gives the same bytes on every run, and one for each plot keeps their ids apart.
    with style.context(["default", {"svg.fonttype": "none", "svg.hashsalt": draw.__name__}]):
        figure = Figure((9, 4), layout="constrained")
        axes = figure.subplots()
        draw(axes)
        axes.set_ylim(bottom=0)
        axes.grid(color="#e6e6e6")
        axes.spines[["top", "right"]].set_visible(False)
        figure.legend(loc="outside right upper", frameon=False)
        picture = io.StringIO()
        figure.savefig(picture, format="svg", metadata=dict.fromkeys(["Creator", "Date", "Format", "Type"]))
    return "<svg" + picture.getvalue().partition("<svg")[2]
