"""The model's tools: an action each, with its result in the old plugin's shape."""

import json
import math
from collections.abc import Callable
from pathlib import Path

from .executable import Json, failure, request
from .profile import setting

#: Time beyond the executable's own limit on the network, for its work on a large memory.
SPARE_SECONDS = 95
WRAPPERS = {
    "list_snapshots": "snapshots",
    "latest": "latest",
    "search": "results",
    "blame": "lines",
    "lost": "passages",
}


def schemas() -> dict[str, Json]:
    """By action. The file is generated from the action table."""
    return dict(json.loads(Path(__file__).with_name("tools.json").read_bytes()))


def handler_for(action: str) -> Callable[..., str]:
    def handler(args: Json | None = None, **_: object) -> str:
        return json.dumps(_call(action, args or {}), ensure_ascii=False)

    return handler


def _call(action: str, args: Json) -> Json:
    path = _path_argument(args)
    if path and not setting("COLONY_MEMORY_DIR"):
        reply = failure("INVALID_ARGS", f"{path} needs COLONY_MEMORY_DIR. Leave it out, or ask the user to set that.")
    else:
        reply = request({**args, "action": action}, _seconds())
    if reply["status"] == "ok":
        shaped = _shaped(action, args, reply["result"])
    else:
        # Hermes knows a failure by this member.
        shaped = {"error": reply["error"].pop("message"), **reply["error"]}
    return {**shaped, "warnings": reply["warnings"]} if reply.get("warnings") else shaped


def _path_argument(args: Json) -> str | None:
    items = args.get("items")
    records = [args, *(item for item in items if isinstance(item, dict))] if isinstance(items, list) else [args]
    names = ("from", "to", "dir", "anchor")
    return next((name for record in records for name in names if record.get(name) is not None), None)


def _shaped(action: str, args: Json, result: object) -> Json:
    if action == "prune":
        label = args.get("label") or setting("COLONY_MEMORY_LABEL") or "default"
        shaped = {"deleted": result, "kept": 5 if args.get("keep") is None else args["keep"], "label": label}
        return {**shaped, "dry_run": True} if args.get("dry_run") else shaped
    if action == "restore" and args.get("to") is None:
        return {"documents": result}
    if action in WRAPPERS or not isinstance(result, dict):
        return {WRAPPERS.get(action, "memories"): result}
    return result


def _seconds() -> float:
    try:
        seconds = float(setting("COLONY_MEMORY_TIMEOUT"))
    except ValueError:
        seconds = math.nan
    return (seconds if 0 < seconds <= 86_400 else 25) + SPARE_SECONDS
