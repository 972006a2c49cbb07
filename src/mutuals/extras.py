"""Optional dependencies."""

from importlib.util import find_spec

from mutuals.errors import MutualsError


def require_extra(module: str, extra: str, purpose: str) -> None:
    if find_spec(module) is None:
        raise MutualsError(
            f"{purpose} needs the `{extra}` extra; add it as you installed mutuals: "
            f"uv run --extra {extra}, pip install '.[{extra}]', or pip install 'mutuals[{extra}] @ URL'"
        )
