"""Sends each call of wire.jsonl to the provider, and prints a digest of what comes back."""

import hashlib
import json
import os

from chat import client

with open("wire.jsonl") as calls:
    for call in map(json.loads, calls):
        url = os.environ["PROVIDER"] + "/" + call["url"].split("/", 3)[3]
        response = client.post(url, json=call["request_body"])
        print(response.status_code, hashlib.sha256(response.content).hexdigest())
