"""Restore and backup of COLONY_MEMORY_DIR, where variables switch them on. They log whatever went wrong."""

import logging
import threading
import time
from collections.abc import Callable
from pathlib import Path

from .executable import NO_ANSWER, Json, command
from .profile import home, setting

logger = logging.getLogger("colony_memory")

#: Hermes gives a hook 30 seconds.
HOOK_SECONDS = 28
#: These come again after every turn until the folder changes, so each is logged once.
STANDING_WARNINGS = ("SKIPPED_FILE", "NOTHING_TO_BACK_UP")


def switched_on(name: str) -> bool:
    return setting(name).lower() not in ("", "0", "false", "no", "off")


class Automatic:
    def __init__(self) -> None:
        self._lock = threading.Lock()
        self._restored = False
        self._logged: set[str] = set()

    def restore(self) -> None:
        self._guarded(self._restore)

    def back_up(self) -> None:
        self._guarded(self._back_up)

    def _guarded(self, work: Callable[[float], None]) -> None:
        deadline = time.monotonic() + HOOK_SECONDS
        # A gateway runs sessions side by side, and a backup must not see a folder that is half restored.
        if not self._lock.acquire(timeout=HOOK_SECONDS / 2):
            logger.warning("colony-memory: another session's hook is still running, so this one is skipped.")
            return
        try:
            work(deadline)
        except Exception:
            logger.exception("colony-memory: a hook failed.")
        finally:
            self._lock.release()

    def _restore(self, deadline: float) -> None:
        if not switched_on("COLONY_MEMORY_AUTO_RESTORE"):
            return
        self._restored = False
        # The executable keeps its own note of a failed restore, but only if it ran.
        note = home() / "colony_memory.was-blank"
        reply = self._run("restore", ["--was-blank"] if note.exists() else [], deadline)
        if reply.get("error", {}).get("code") != NO_ANSWER:
            note.unlink(missing_ok=True)
        elif _blank():
            note.touch()
        self._restored = reply["status"] == "ok"
        if self._restored:
            logger.info("colony-memory: automatic restore: %s.", reply["result"]["outcome"])

    def _back_up(self, deadline: float) -> None:
        if not self._restored:
            self._restore(deadline)
        if not switched_on("COLONY_MEMORY_AUTO_BACKUP"):
            return
        if switched_on("COLONY_MEMORY_AUTO_RESTORE") and not self._restored:
            logger.warning("colony-memory: automatic backup is skipped until the restore has succeeded.")
            return
        result = self._run("backup", [], deadline).get("result")
        if result and not result["unchanged"]:
            logger.info("colony-memory: automatic backup stored %s.", result["snapshot_id"])

    def _run(self, what: str, flags: list[str], deadline: float) -> Json:
        reply = command([f"auto-{what}", *flags], max(deadline - time.monotonic(), 1))
        for warning in reply.get("warnings", []):
            if warning["message"] not in self._logged:
                logger.warning("colony-memory: automatic %s: %s: %s", what, warning["code"], warning["message"])
            if warning["code"] in STANDING_WARNINGS:
                self._logged.add(warning["message"])
        if reply["status"] != "ok":
            error = reply["error"]
            logger.error("colony-memory: automatic %s failed: %s: %s", what, error["code"], error["message"])
        return reply


def _blank() -> bool:
    folder = setting("COLONY_MEMORY_DIR")
    files = (path for path in Path(folder).expanduser().rglob("*") if path.is_file())
    return bool(folder) and all(path.suffix == ".lock" or ".bak." in path.name for path in files)
