"""Starts colony-memory, and turns every outcome into its envelope."""

import json
import os
import shutil
import subprocess
from typing import Any

from .profile import environment, home, installed_command, launcher, setting

Json = dict[str, Any]

#: The code of a failure that the executable did not report itself.
NO_ANSWER = "EXECUTABLE_FAILED"
#: Beyond the hook's own limit.
HOOK_SECONDS = 15


class NoAnswerError(Exception):
    pass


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


def hook(event: str, session_id: str = "") -> Json:
    """What `colony-memory hook` has for the user and for the model."""
    try:
        done = _run(["hook", event, "hermes"], json.dumps({"session_id": session_id}), HOOK_SECONDS)
        answer = _parsed(done.stdout or b"{}")
        if done.returncode != 0 or not isinstance(answer, dict):
            raise _silent(done)
    except NoAnswerError as error:
        return {"systemMessage": f"colony-memory: the memory is not being saved. {error} Run `colony-memory doctor`."}
    return answer


def _run(words: list[str], stdin: str, seconds: float) -> subprocess.CompletedProcess[bytes]:
    variables = environment()
    # A script finds Node by PATH, and that of a service may lack it.
    node_folders = [os.path.dirname(node) for node in installed_command()[:1]]
    variables["PATH"] = os.pathsep.join([variables.get("PATH") or os.defpath, *node_folders])
    protected = launcher()
    if protected:
        variables.setdefault("COLONY_MEMORY_BRIEF", "1")
    program = protected or _program()
    # Inside a source's folder, its label is the default.
    folder = home() if protected and not setting("COLONY_MEMORY_DIR") else None
    try:
        return subprocess.run(
            [*program, *words],
            input=stdin.encode(),
            capture_output=True,
            timeout=seconds,
            check=False,
            env=variables,
            cwd=folder,
        )
    except subprocess.TimeoutExpired:
        raise NoAnswerError(f"colony-memory was stopped after {seconds:.0f} s without an answer.") from None
    except OSError as error:
        advice = "Run `colony-memory init`." if protected else "Check COLONY_MEMORY_BIN."
        raise NoAnswerError(f"{program[0]} cannot be started ({error.strerror}). {advice}") from None


def _program() -> list[str]:
    given = os.path.expanduser(setting("COLONY_MEMORY_BIN"))
    path = shutil.which(given or "colony-memory")
    if path:
        return [path]
    installed = installed_command()
    if given or not installed or not all(map(os.path.exists, installed)):
        raise NoAnswerError("The colony-memory executable was not found. Put it on PATH, or set COLONY_MEMORY_BIN.")
    return installed


def _parsed(output: bytes) -> object:
    try:
        return json.loads(output)
    except ValueError:
        return None


def _silent(done: subprocess.CompletedProcess[bytes]) -> NoAnswerError:
    # Its output is left out, as it may hold memory.
    problem = f"{done.args[0]} exited with {done.returncode} and no answer."
    return NoAnswerError(f"{problem} It needs Node 20.19 or later on PATH; try it with --version.")
