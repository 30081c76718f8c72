"""Starts colony-memory, and turns every outcome into its envelope."""

import json
import os
import shutil
import subprocess
from typing import Any

Json = dict[str, Any]

#: The code of a failure that the executable did not report itself.
NO_ANSWER = "EXECUTABLE_FAILED"


class NoAnswerError(Exception):
    pass


def setting(name: str) -> str:
    return os.environ.get(name, "").strip()


def failure(code: str, message: str) -> Json:
    return {"status": "error", "error": {"code": code, "message": message, "retryable": False}}


def request(body: Json, seconds: float) -> Json:
    """One action, over stdin."""
    try:
        done = _run([], json.dumps(body), seconds)
        reply = _parsed(done.stdout)
        if not isinstance(reply, dict) or reply.get("status") not in ("ok", "error"):
            raise _silent(done)
    except NoAnswerError as error:
        return failure(NO_ANSWER, str(error))
    return reply


def command(words: list[str], seconds: float) -> Json:
    """One command, which prints its result on stdout and a line for each warning or error on stderr."""
    try:
        done = _run([*words, "--json"], "", seconds)
        notes = [note for note in map(_parsed, done.stderr.splitlines()) if isinstance(note, dict)]
        warnings = [note["warning"] for note in notes if "warning" in note]
        errors = [note["error"] for note in notes if "error" in note]
        if errors:
            return {"status": "error", "error": errors[0], "warnings": warnings}
        result = _parsed(done.stdout)
        if done.returncode != 0 or (result is None and done.stdout.strip() != b"null"):
            raise _silent(done)
    except NoAnswerError as error:
        return failure(NO_ANSWER, str(error))
    return {"status": "ok", "result": result, "warnings": warnings}


def _run(words: list[str], stdin: str, seconds: float) -> subprocess.CompletedProcess[bytes]:
    path = shutil.which(os.path.expanduser(setting("COLONY_MEMORY_BIN")) or "colony-memory")
    if not path:
        raise NoAnswerError("The colony-memory executable was not found. Put it on PATH, or set COLONY_MEMORY_BIN.")
    try:
        return subprocess.run([path, *words], input=stdin.encode(), capture_output=True, timeout=seconds, check=False)
    except subprocess.TimeoutExpired:
        raise NoAnswerError(f"colony-memory was stopped after {seconds:.0f} s without an answer.") from None
    except OSError as error:
        raise NoAnswerError(f"{path} cannot be started ({error.strerror}). Check COLONY_MEMORY_BIN.") from None


def _parsed(output: bytes) -> object:
    try:
        return json.loads(output)
    except ValueError:
        return None


def _silent(done: subprocess.CompletedProcess[bytes]) -> NoAnswerError:
    # Its output is left out, as it may hold memory.
    problem = f"{done.args[0]} exited with {done.returncode} and no answer."
    return NoAnswerError(f"{problem} It needs Node 20.19 or later on PATH; try it with --version.")
