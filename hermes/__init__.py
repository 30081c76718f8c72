"""The Hermes plugin of colony-memory. It starts the executable, which does the work."""

from collections.abc import Callable
from typing import Protocol

from .executable import HOOK_SECONDS, request
from .hooks import Hooks
from .tools import handler_for, schemas


class PluginContext(Protocol):
    def register_tool(self, *, name: str, toolset: str, schema: object, handler: Callable[..., str]) -> None: ...

    def register_hook(self, hook_name: str, callback: Callable[..., object], /) -> None: ...


def _facts_are_off() -> bool:
    """Only the executable knows, as the mode may be in its saved settings. A recall of nothing opens no store."""
    reply = request({"action": "memory_recall"}, HOOK_SECONDS)
    return bool(reply.get("error", {}).get("code") == "MEMORY_DISABLED")


def register(ctx: PluginContext) -> None:
    facts_are_off = _facts_are_off()
    for action, schema in schemas().items():
        if action.startswith("memory_") and facts_are_off:
            continue
        ctx.register_tool(name=schema["name"], toolset="colony_memory", schema=schema, handler=handler_for(action))
    hooks = Hooks()
    for name in ("on_session_start", "on_session_reset"):
        ctx.register_hook(name, hooks.session_started)
    for name in ("on_session_end", "on_session_finalize"):
        ctx.register_hook(name, hooks.turn_ended)
    ctx.register_hook("pre_llm_call", hooks.before_model)
    ctx.register_hook("transform_llm_output", hooks.before_reply)
    hooks.loaded()
