"""Loads plugins with Hermes's own loader, then takes a step for each line of stdin and answers with a line."""

import asyncio
import json
import logging
import sys
from pathlib import Path

from agent import secret_scope
from hermes_cli.plugins import discover_plugins, invoke_hook
from hermes_constants import set_hermes_home_override
from tools.registry import registry

log: list[str] = []


class Recorder(logging.Handler):
    def emit(self, record: logging.LogRecord) -> None:
        log.append(record.getMessage())


async def on_loop(hook: str) -> object:
    return invoke_hook(hook, session_id="test")


def serve_profile(home: str) -> None:
    """As a gateway that serves several profiles does for each turn."""
    secret_scope.set_multiplex_active(True)
    secret_scope.set_secret_scope(secret_scope.build_profile_secret_scope(Path(home)))
    set_hermes_home_override(home)


logging.getLogger().addHandler(Recorder(logging.WARNING))
discover_plugins()

for line in sys.stdin:
    step = json.loads(line)
    if "profile" in step:
        serve_profile(step["profile"])
    if "on_loop" in step:
        result = asyncio.run(on_loop(step["on_loop"]))
    elif "hook" in step:
        result = invoke_hook(step["hook"], session_id="test")
    elif "tool" in step:
        result = json.loads(registry.dispatch(step["tool"], step["args"], task_id="test"))
    else:
        result = registry.get_definitions(set(registry.get_tool_names_for_toolset("colony_memory")))
    print(json.dumps({"result": result, "log": "\n".join(log)}), flush=True)
    log.clear()
