"""A support agent on LangGraph, behind FastAPI, with its conversations in PostgreSQL.

It needs fastapi, uvicorn, langchain, langchain-openai, langgraph-checkpoint-postgres and
psycopg[binary], and DATABASE_URL. It does not import Playhead.
"""

import os
from contextlib import asynccontextmanager

import psycopg
from fastapi import FastAPI, Request
from langchain.agents import create_agent
from langgraph.checkpoint.postgres.aio import AsyncPostgresSaver
from langgraph.types import Command, interrupt
from pydantic import BaseModel

DATABASE_URL = os.environ["DATABASE_URL"]


def lookup_order(order_id: str) -> dict:
    """Look up an order."""
    return {"id": order_id, "status": "lost", "total": 89.0}


def refund(order_id: str, amount: float) -> str:
    """Refund an order. The customer is asked to confirm first."""
    if interrupt(f"Refund ${amount:.2f} for order {order_id}?") != "yes":
        return "The customer declined."
    with psycopg.connect(DATABASE_URL) as database:
        database.execute("INSERT INTO refunds VALUES (%s, %s)", (order_id, amount))
    return "refunded"


@asynccontextmanager
async def lifespan(app: FastAPI):
    async with AsyncPostgresSaver.from_conn_string(DATABASE_URL) as checkpointer:
        await checkpointer.setup()
        await checkpointer.conn.execute(
            "CREATE TABLE IF NOT EXISTS refunds (order_id text, amount numeric)"
        )
        agent = create_agent(
            "openai:gpt-5.4-mini",
            tools=[lookup_order, refund],
            system_prompt="You are a shop's support agent. Refund an order only if it is lost.",
            checkpointer=checkpointer,
            name="support",
        )
        yield {"agent": agent}


app = FastAPI(lifespan=lifespan)


class Turn(BaseModel):
    thread: str
    message: str


@app.post("/chat")
async def chat(turn: Turn, request: Request) -> dict:
    agent, config = request.state.agent, {"configurable": {"thread_id": turn.thread}}
    is_waiting = (await agent.aget_state(config)).interrupts
    said = Command(resume=turn.message) if is_waiting else {"messages": [("user", turn.message)]}
    state = await agent.ainvoke(said, config)
    questions = state.get("__interrupt__")
    return {"reply": questions[0].value if questions else state["messages"][-1].text}


@app.get("/health")
async def health() -> str:
    return "ok"
