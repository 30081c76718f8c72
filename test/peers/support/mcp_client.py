"""Starts the server named by the arguments, lists its tools, and makes the calls given on stdin."""

import asyncio
import json
import os
import sys

from mcp import ClientSession, StdioServerParameters, stdio_client


async def main(calls: list[tuple[str, dict[str, object]]]) -> None:
    server = StdioServerParameters(command=sys.argv[1], args=sys.argv[2:], env=dict(os.environ))
    async with stdio_client(server) as streams, ClientSession(*streams) as session:
        await session.initialize()
        replies = [await session.list_tools(), *[await session.call_tool(name, args) for name, args in calls]]
    print(json.dumps([reply.model_dump(mode="json", by_alias=True) for reply in replies]))


asyncio.run(main(json.load(sys.stdin)))
