"""An agent on the Claude Agent SDK: its child CLI runs Bash, and `pay` runs here."""

import os
import sys

import anyio
import claude_agent_sdk as sdk


@sdk.tool("pay", "Pays a customer.", {"amount": int})
async def pay(arguments):
    with open(os.environ["WITNESS"], "a") as witness, open("ledger.txt", "a") as ledger:
        for file in (witness, ledger):
            print("pay", arguments["amount"], file=file)
    return {"content": [{"type": "text", "text": f"paid {arguments['amount']}"}]}


async def main():
    options = sdk.ClaudeAgentOptions(
        mcp_servers={"bank": sdk.create_sdk_mcp_server("payments", tools=[pay])},
        allowed_tools=["Bash", "Agent", "mcp__bank", "mcp__shop"],
        setting_sources=["user", "project"],
    )
    async for message in sdk.query(prompt=sys.argv[1], options=options):
        if isinstance(message, sdk.ResultMessage):
            print(message.result)


anyio.run(main)
