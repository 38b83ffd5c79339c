"""The same calls through each HTTP library."""

import asyncio
import io
import os

import httpx
import httpx2
import requests
import urllib3

BASE = os.environ["PROVIDER"]


async def post(library):
    async with library.AsyncClient(verify=False) as client:
        return (await client.post(f"{BASE}/refunds", json={"amount": 5})).json()


for library in (httpx, httpx2):
    with library.Client(verify=False) as client:
        print(client.post(f"{BASE}/refunds", json={"amount": 5}).json(), asyncio.run(post(library)))
        print(client.get(f"{BASE}/zipped").text, client.get(f"{BASE}/gone").status_code)
print(requests.post(f"{BASE}/refunds", files={"form": io.BytesIO(b"scan")}).json())
print(requests.get(f"{BASE}/zipped").text, requests.get(f"{BASE}/moved").url.removeprefix(BASE))
print(list(requests.get(f"{BASE}/lines", stream=True).iter_content(None)))
print(requests.head(f"{BASE}/zipped").status_code, requests.delete(f"{BASE}/empty").status_code)
print(urllib3.request("GET", f"{BASE}/zipped").data)
requests.post(f"{BASE}/v1/traces", data=b"spans")
for get, failure in ((requests.get, requests.ConnectionError), (httpx.get, httpx.ConnectError)):
    try:
        get(os.environ["CLOSED"])
    except failure as error:
        print(type(error).__name__)
