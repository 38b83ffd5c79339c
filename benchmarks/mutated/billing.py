"""A pipeline on requests with a pool of threads, a process, and a report in a file."""

import os
import secrets
import subprocess
from concurrent.futures import ThreadPoolExecutor

import requests

SERVICES = os.environ["SERVICES"]
TAX, DISCOUNT_FROM = 0.2, 500
ACCOUNTS = {"north": "nia@corp.example", "south": "sam@corp.example"}


def ask(text):
    body = {"model": "gpt-4o", "messages": [{"role": "user", "content": text}], "seed": 7}
    reply = requests.post(
        os.environ["OPENAI_BASE_URL"] + "/chat/completions", json=body, timeout=300
    )
    return reply.json()["choices"][0]["message"]["content"]


def bill(account):
    price = requests.get(f"{SERVICES}/orders/{account}", params={"year": 2026}).json()["price"]
    total = round(price * len(account) * (1 + TAX), 2)
    if total >= DISCOUNT_FROM:
        total = total - 15
    note = ask(f"Write a polite line for an invoice to {account}.")
    headers = {"Billing-Account": account, "X-Nonce": secrets.token_hex(8), "X-Mode": "draft"}
    invoice = {"to": ACCOUNTS[account], "total": total, "note": note, "is_final": False}
    requests.post(f"{SERVICES}/invoices", json=invoice, headers=headers)
    print("billed", account, f"${total}")
    return total


with ThreadPoolExecutor(2) as pool:
    totals = list(pool.map(bill, ACCOUNTS))
title = subprocess.run(["echo", "Quarterly invoices"], capture_output=True, text=True).stdout
with open("report.txt", "w") as report:
    report.write(title)
    for account, total in zip(ACCOUNTS, totals, strict=True):
        report.write(f"{account} owes {total + 3} with postage\n")
    report.write(f"Largest: {max(totals)}\n")
print(f"{len(totals)} invoices, {sum(totals) / len(totals):.1f} on average")
