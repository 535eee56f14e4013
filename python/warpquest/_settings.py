"""The library's table of settings, as a mapping."""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from contextlib import ExitStack, contextmanager

from . import _core
from ._runtime import require_started


class Settings(Mapping[str, str]):
    """The settings that tune performance, shared by all threads. Use the instance `warpquest.settings`.

    A name may be in any letter case, with or without "QUEST_". Values are read as text, and `del` withdraws one.
    """

    def __len__(self) -> int:
        return _core.num_settings()

    def __iter__(self) -> Iterator[str]:
        return map(_core.setting_name, range(len(self)))

    def __getitem__(self, name: str) -> str:
        require_started()
        try:
            return _core.get_setting(name)
        except _core.Error as error:
            raise KeyError(*error.args) from None

    def __setitem__(self, name: str, value: str | int) -> None:
        require_started()
        _core.set_setting(name, str(value))

    def __delitem__(self, name: str) -> None:
        require_started()
        _core.reset_setting(name)

    def __repr__(self) -> str:
        return "\n".join(f"{name} = {value} ({self.source(name)})" for name, value in self.items())

    def source(self, name: str) -> str:
        """Where the value came from, such as "call", "environment" or "compiled"."""
        require_started()
        return _core.setting_source(name)

    def help(self, name: str) -> str:
        """What the setting means."""
        return _core.setting_help(name)

    @contextmanager
    def override(self, **values: str | int) -> Iterator[None]:
        """Holds these values until the end of a `with` block."""
        with ExitStack() as undo:
            for name, value in values.items():
                undo.callback(self.__setitem__, name, self[name] if self.source(name) == "call" else "")
                self[name] = value
            yield


settings = Settings()
