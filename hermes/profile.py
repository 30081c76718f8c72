"""The home and the settings of the profile that is being served. One gateway process may serve several."""

import importlib
import json
import os
from collections.abc import Mapping
from pathlib import Path

#: The variables that choose a vault, or open one.
PROFILE_VARIABLES = ("COLONY_", "AWS_", "AGENT_FORGE_", "ALGOD_", "INDEXER_", "KMD_")


def _from_hermes(module: str, function: str) -> object:
    """None where this release of Hermes has no such function."""
    try:
        return getattr(importlib.import_module(module), function)()
    except (ImportError, AttributeError):
        return None


def home() -> Path:
    found = _from_hermes("hermes_constants", "get_hermes_home") or os.environ.get("HERMES_HOME", "").strip()
    return Path(str(found or "~/.hermes")).expanduser()


def environment() -> dict[str, str]:
    variables = dict(os.environ)
    if _from_hermes("agent.secret_scope", "is_multiplex_active"):
        variables = {name: value for name, value in variables.items() if not name.startswith(PROFILE_VARIABLES)}
    scope = _from_hermes("agent.secret_scope", "current_secret_scope")
    if isinstance(scope, Mapping):
        variables.update({name: value for name, value in scope.items() if name.startswith(PROFILE_VARIABLES)})
    return variables


def setting(name: str) -> str:
    return environment().get(name, "").strip()


def launcher() -> list[str]:
    """The command that `colony-memory init` gave this profile. Empty if it is not protected that way."""
    return _command_in(home() / "plugins" / "colony_memory" / "hooks.json")


def installed_command() -> list[str]:
    """Node and the script, as `colony-memory install` found them."""
    return _command_in(Path(__file__).with_name("installed.json"))


def _command_in(path: Path) -> list[str]:
    try:
        return [str(word) for word in json.loads(path.read_bytes())["command"]]
    except (OSError, ValueError, KeyError, TypeError):
        return []
