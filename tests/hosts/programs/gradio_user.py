import contextlib
import os
import sys
import time

from gradio_client import Client, handle_file

client = Client(f"http://127.0.0.1:{sys.argv[1]}", headers={"x-team": "ops"}, verbose=False)
for message in ("A refund, please.", "Thanks."):
    client.predict(message, api_name="/respond")
client.predict("typed-5b1e0c7a93f2", api_name="/sign_in")
for text in ("It rained.", "It snowed."):
    with open("notes.txt", "w") as notes:
        notes.write(text)
    client.predict(handle_file("notes.txt"), api_name="/summarise")
with contextlib.suppress(Exception):
    client.predict(api_name="/crash")
job = client.submit(api_name="/count")
while not job.outputs()[1:]:
    time.sleep(0.05)
job.cancel()
os._exit(0)
