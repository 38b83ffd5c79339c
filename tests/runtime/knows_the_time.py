"""Prompts that hold the clock, uuids and random values."""

import random
import time
import uuid
from concurrent.futures import ThreadPoolExecutor
from datetime import date, datetime, timezone

import pydantic
from chat import ask


class Ticket(pydantic.BaseModel):
    id: uuid.UUID = pydantic.Field(default_factory=uuid.uuid4)
    opened: datetime = pydantic.Field(default_factory=datetime.now)


started = time.perf_counter()
deck = list(range(9))
random.shuffle(deck)
with ThreadPoolExecutor(3) as pool:
    ids = list(pool.map(lambda _: uuid.uuid4().hex, range(6)))
facts = [datetime.now(), datetime.now(timezone.utc), date.today(), time.time(), time.time_ns()]
facts += [time.strftime("%c"), random.random(), random.randint(0, 10**9), deck, ids, Ticket()]
ask(f"Refund orders under $50. {facts} after {time.perf_counter() - started}")
before = uuid.uuid4()
ask(f"Second, {before}")
print(before, uuid.uuid4(), type(facts[0]) is datetime)
