"""Loads plugins with Hermes's own loader, then takes a step for each line of stdin and answers with a line."""

import json
import logging
import sys

from hermes_cli.plugins import discover_plugins, invoke_hook
from tools.registry import registry

log: list[str] = []


class Recorder(logging.Handler):
    def emit(self, record: logging.LogRecord) -> None:
        log.append(record.getMessage())


logging.getLogger().addHandler(Recorder(logging.WARNING))
discover_plugins()

for line in sys.stdin:
    step = json.loads(line)
    if "hook" in step:
        result = invoke_hook(step["hook"], session_id="test")
    elif "tool" in step:
        result = json.loads(registry.dispatch(step["tool"], step["args"], task_id="test"))
    else:
        result = registry.get_definitions(set(registry.get_tool_names_for_toolset("colony_memory")))
    print(json.dumps({"result": result, "log": "\n".join(log)}), flush=True)
    log.clear()
