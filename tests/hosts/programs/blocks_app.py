import sys
import time

import gradio as gr
from assistant import Assistant


def respond(message, history):
    answer = Assistant(f"After {len(history)}.").ask(message)
    for end in (3, None):
        yield answer[:end]


def sign_in(key):
    return Assistant("Desk.", key)


async def summarise(agent, file, request: gr.Request):
    with open(file) as notes:
        text = f"{notes.read()} for {request.headers['x-team']}"
    gr.Info("Read.")
    return agent.ask(text), len(agent.messages)


def count():
    yield Assistant().ask("Count.")
    while True:
        time.sleep(0.05)
        yield "More."


def crash():
    raise gr.Error(Assistant().ask("Why?"))


with gr.Blocks() as demo:
    gr.ChatInterface(respond, api_name="respond")
    agent, key = gr.State(), gr.Textbox(label="Key", type="password")
    gr.Button().click(sign_in, key, agent)
    outputs = [gr.Textbox(label="Summary"), gr.Number(label="Messages")]
    gr.Button().click(summarise, [agent, gr.File()], outputs)
    gr.Button().click(crash)
    gr.Button().click(count, None, gr.Textbox())

if __name__ == "__main__":
    demo.launch(server_name="127.0.0.1", server_port=int(sys.argv[1]))
else:
    from fastapi import FastAPI

    app = gr.mount_gradio_app(FastAPI(), demo, path="/")
