"""Hermes's hooks. They call `colony-memory hook` where `init` has run, and else the automatic backup and restore."""

import asyncio
import contextvars
import functools
import logging
import threading
from collections.abc import Callable
from pathlib import Path

from .automatic import Automatic
from .executable import Json, hook
from .profile import home, launcher

logger = logging.getLogger("colony_memory")


class Hooks:
    def __init__(self) -> None:
        self._automatic: dict[Path, Automatic] = {}
        #: A warning for each profile's next reply.
        self._untold: dict[Path, str] = {}

    def loaded(self) -> None:
        """Hermes reads its memory into the prompt before any hook, so what is new must be fetched now."""
        _beside_any_loop(functools.partial(hook, "pull") if launcher() else self._by_variables().restore)

    def session_started(self, **_: object) -> None:
        if not launcher():
            _beside_any_loop(self._by_variables().restore)

    def before_model(self, session_id: str = "", is_first_turn: bool = False, **_: object) -> Json | None:
        if not (is_first_turn and launcher()):
            return None
        context = self._call("session-start", session_id).get("hookSpecificOutput", {}).get("additionalContext")
        return {"context": context} if context else None

    def before_reply(self, response_text: str = "", **_: object) -> str | None:
        """The reply is the only thing that Hermes lets a plugin show."""
        warning = self._untold.pop(home(), None)
        return warning and f"{response_text}\n\n{warning}"

    def turn_ended(self, session_id: str = "", **_: object) -> None:
        save = functools.partial(self._call, "turn-end", session_id)
        _beside_any_loop(save if launcher() else self._by_variables().back_up)

    def _by_variables(self) -> Automatic:
        return self._automatic.setdefault(home(), Automatic())

    def _call(self, event: str, session_id: str) -> Json:
        answer = hook(event, session_id)
        if "systemMessage" in answer:
            logger.warning("%s", answer["systemMessage"])
            self._untold[home()] = answer["systemMessage"]
        return answer


def _beside_any_loop(work: Callable[[], object]) -> None:
    """The gateway calls some hooks on its event loop, where waiting would stop every conversation."""
    try:
        asyncio.get_running_loop()
    except RuntimeError:
        work()
    else:
        threading.Thread(target=contextvars.copy_context().run, args=(work,), name="colony-memory").start()
