"""Asks git a few things, runs the shell line that a model gives it, and reports to the model."""

import subprocess

from openai import OpenAI


def ask(text):
    messages = [{"role": "user", "content": text}]
    reply = OpenAI().chat.completions.create(model="gpt-4.1", messages=messages)
    return reply.choices[0].message.content


for words in (["--version"], ["config", "no.such"], ["--exec-path"]):
    subprocess.run(["git", *words], capture_output=True)
subprocess.run(["grep", "-c", "absent"], input="hay\n", capture_output=True, text=True)
done = subprocess.run(ask("What shall I run?"), shell=True, capture_output=True, text=True)
print(ask(f"It ended with {done.returncode}: {done.stdout}{done.stderr}"))
