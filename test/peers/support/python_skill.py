"""The Python library behind our own protocol: one JSON action in, one JSON result out."""

import dataclasses
import json
import os
import sys

from colony_memory import ColonyMemory, Ed25519Signer

seed = os.environ.get("COLONY_MEMORY_SIGNING_SEED")
memory = ColonyMemory(
    api_key=os.environ["COLONY_MEMORY_API_KEY"],
    base_url=os.environ["COLONY_MEMORY_API_BASE"],
    signer=Ed25519Signer(bytes.fromhex(seed)) if seed else None,
)
request = json.loads(sys.stdin.buffer.read())
result = getattr(memory, request.pop("action"))(**request)
print(json.dumps({"status": "ok", "result": result}, default=dataclasses.asdict))
