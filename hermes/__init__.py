"""The Hermes plugin of colony-memory. It starts the executable, which does the work."""

from collections.abc import Callable
from typing import Protocol

from .hooks import Hooks
from .profile import setting
from .tools import handler_for, schemas


class PluginContext(Protocol):
    def register_tool(self, *, name: str, toolset: str, schema: object, handler: Callable[..., str]) -> None: ...

    def register_hook(self, hook_name: str, callback: Callable[..., object], /) -> None: ...


def register(ctx: PluginContext) -> None:
    mode = (setting("COLONY_MEMORY_MODE") or setting("AGENT_FORGE_MEMORY_MODE") or "light").lower()
    for action, schema in schemas().items():
        if action.startswith("memory_") and mode not in ("light", "full"):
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
