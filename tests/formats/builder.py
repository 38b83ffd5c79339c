"""The program of the samples with a process and files. They replay against it: do not change it."""

import os
import subprocess
import sys
from pathlib import Path

import httpx

os.chdir(sys.argv[1])
notes = Path("notes.txt")
built = subprocess.check_output(["sh", "-c", "echo kettle > built.txt; echo Built."], text=True)
content = notes.read_text() + built + Path("built.txt").read_text()
request = {"model": "gpt-4o", "messages": [{"role": "user", "content": content}]}
reply = httpx.post(f"{os.environ['OPENAI_BASE_URL']}/chat/completions", json=request).json()
notes.write_text(reply["choices"][0]["message"]["content"])
print(content + notes.read_text())
