"""Reads an exported HTML file with no browser."""

import base64
import gzip
import json
import re


def pack_in(page):
    (sealed,) = re.findall(r'id="playhead-data" data-view="[^"]*">([^<]*)<', page)
    return json.loads(gzip.decompress(base64.b64decode(sealed)))


def documents_in(page):
    pack, texts = pack_in(page), []
    for pieces in pack["texts"]:
        parts = (p if isinstance(p, str) else texts[p[0]][p[1] : p[1] + p[2]] for p in pieces)
        texts.append("".join(parts))
    return {path: json.loads(texts[index]) for path, index in pack["documents"].items()}
