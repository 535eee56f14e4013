"""The optional packages on which the front ends stand."""

from importlib.util import find_spec


def require(package: str, title: str) -> None:
    """The front end, its package and its extra have one name."""
    if find_spec(package) is None:
        raise ModuleNotFoundError(
            f"warpquest.{package} needs {title}. Run: pip install 'warpquest[{package}]'", name=package
        )
