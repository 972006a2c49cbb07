"""LightGBM's part: from examples to a forest of full trees."""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from mutuals.errors import MutualsError
from mutuals.kernels.features import Features
from mutuals.kernels.trees import Forest

TREES, DEPTH = 200, 6
SETTINGS = {
    "objective": "binary",
    "learning_rate": 0.06,
    "max_depth": DEPTH,
    "num_leaves": 32,
    "min_data_in_leaf": 100,
    "lambda_l2": 10,
    "feature_fraction": 0.3,
    "max_bin": 63,
    # One thread adds in one order, so a seed gives one model.
    "num_threads": 1,
    "force_col_wise": True,
    "deterministic": True,
    "verbose": -1,
}


class Examples(NamedTuple):
    features: Features
    is_friend: NDArray[np.bool_]
    weight: NDArray[np.float64]
    # The log odds that sampling alone adds to a row, which the trees must not learn.
    offset: NDArray[np.float64]


def boost(examples: Examples, seed: int) -> Any:
    try:
        import lightgbm
    except OSError as error:
        # Its wheels leave OpenMP to the system.
        cause = str(error).partition("\n")[0]
        raise MutualsError(
            f"LightGBM cannot load ({cause}); install OpenMP: libgomp1 or libgomp on Linux, libomp on macOS"
        ) from None

    data = lightgbm.Dataset(
        examples.features, examples.is_friend, weight=examples.weight, init_score=examples.offset
    )
    return lightgbm.train(SETTINGS | {"seed": seed}, data, TREES)


def forest_of(booster: Any) -> Forest:
    trees, inner = booster.dump_model()["tree_info"], 2**DEPTH - 1
    forest = Forest(
        np.zeros((len(trees), inner), np.uint8),
        np.zeros((len(trees), inner), np.float32),
        np.zeros((len(trees), inner + 1)),
    )

    def copy(tree: int, node: dict[str, Any], at: int) -> None:
        if at >= inner:
            forest.leaf[tree, at - inner] = node["leaf_value"]
            return
        if "threshold" in node:
            forest.feature[tree, at] = node["split_feature"]
            forest.threshold[tree, at] = _rounded_down(node["threshold"])
        # A leaf above the full depth stands on both sides of every node below it.
        copy(tree, node.get("left_child", node), 2 * at + 1)
        copy(tree, node.get("right_child", node), 2 * at + 2)

    for number, tree in enumerate(trees):
        copy(number, tree["tree_structure"], 0)
    return forest


def _rounded_down(threshold: float) -> np.float32:
    """The float32 that divides float32 features just as `threshold` does."""
    near = np.float32(threshold)
    return np.nextafter(near, np.float32(-np.inf)) if float(near) > threshold else near
