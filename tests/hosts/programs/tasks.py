import asyncio
import os
import sys

from assistant import Assistant
from celery import Celery, group, signals

for folder in ("queue", "results"):
    os.makedirs(folder, exist_ok=True)
app = Celery("tasks", broker="filesystem://", backend=f"file://{os.getcwd()}/results")
folders = {"data_folder_in": "queue", "data_folder_out": "queue", "control_folder": "control"}
app.conf.broker_transport_options = {**folders, "polling_interval": 0.05}
setup = {"system": "Not set up."}


@signals.worker_process_init.connect
def set_up(**_):
    setup["system"] = "Set up."


@app.task(bind=True)
def answer(self, question, tone):
    self.update_state(state="ASKING")
    reply = Assistant(setup["system"]).ask(f"{tone} {question} #{self.request.retries}")
    if not self.request.retries:
        raise self.retry(countdown=0)
    print("answered")
    notice = notify.delay(reply)
    return {"reply": reply, "id": self.request.id, "notice": notice.id}


@app.task
def notify(text):
    with open("notices.txt", "a") as notices:
        notices.write(f"{text}\n")


@app.task
def review(answered):
    return asyncio.run(asyncio.to_thread(Assistant("Review.").ask, answered["reply"][1:6]))


@app.task
def add(first, second):
    return first + second


@app.task(bind=True)
def gather(self):
    sums = group(add.s(n, 1) for n in range(2))().get(disable_sync_subtasks=False, interval=0.05)
    raise self.replace(notify.si(Assistant().ask(str(sums))))


@app.task
def measure():
    fixed = (add.s(1, 1) | add.s(1)).delay().get(disable_sync_subtasks=False, interval=0.05)
    length = add.delay(len(Assistant().ask("Hi.")), fixed)
    notify(length.get(disable_sync_subtasks=False, interval=0.05))


if __name__ == "__main__":
    chain = app.signature("tasks.answer", [sys.argv[1]], {"tone": "Dry:"}) | review.s()
    print(chain.delay().get(timeout=200, interval=0.05))
