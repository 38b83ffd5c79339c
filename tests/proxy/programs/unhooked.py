"""One model call with the client that the argument names."""

import http.client
import io
import json
import os
import socket
import sys
import urllib.parse
import urllib.request

URL = os.environ["OPENAI_BASE_URL"] + "/chat/completions"
PARTS = urllib.parse.urlsplit(URL)
MESSAGES = [{"role": "system", "content": "Be brief."}, {"role": "user", "content": "Hi"}]
BODY = json.dumps({"model": "gpt-4o", "messages": MESSAGES}).encode()
HEADERS = {"Authorization": f"Bearer {os.environ['OPENAI_API_KEY']}"}


def with_urllib():
    return urllib.request.urlopen(urllib.request.Request(URL, BODY, HEADERS)).read()


def with_http_client():
    connection = http.client.HTTPConnection(PARTS.netloc)
    connection.request("POST", PARTS.path, iter([BODY[:9], BODY[9:]]), HEADERS)
    return b"".join(connection.getresponse())


def with_socket():
    with socket.create_connection((PARTS.hostname, PARTS.port), timeout=60) as connection:
        head = f"POST {PARTS.path} HTTP/1.1\r\nHost: {PARTS.netloc}\r\nConnection: close\r\n"
        connection.sendall(f"{head}Content-Length: {len(BODY)}\r\n\r\n".encode() + BODY)
        return connection.makefile("rb").read().partition(b"\r\n\r\n")[2]


def with_httplib2():
    import httplib2

    return httplib2.Http().request(URL, "POST", BODY, HEADERS)[1]


def with_pycurl():
    import pycurl

    curl, received = pycurl.Curl(), io.BytesIO()
    curl.setopt(curl.URL, URL)
    curl.setopt(curl.POSTFIELDS, BODY)
    curl.setopt(curl.WRITEDATA, received)
    curl.perform()
    return received.getvalue()


def with_curl_cffi():
    import curl_cffi

    return curl_cffi.post(URL, data=BODY, headers=HEADERS).content


print(json.loads(globals()[f"with_{sys.argv[1]}"]())["choices"][0]["message"]["content"])
