"""Uses a Streamlit app as a browser does. Each action is `[session, verb, label, value]`."""

import json
import sys
import threading

import requests
from streamlit.proto.BackMsg_pb2 import BackMsg
from streamlit.proto.ForwardMsg_pb2 import ForwardMsg
from streamlit.proto.WidgetStates_pb2 import WidgetState
from websockets.sync.client import connect

ADDRESS = f"127.0.0.1:{sys.argv[1]}"


class Tab:
    def __init__(self):
        self.socket = connect(f"ws://{ADDRESS}/_stcore/stream", proxy=None)
        self.widgets, self.values, self.pages, self.page = {}, {}, {}, ""
        self.rerun()

    def rerun(self, trigger=None, fragment="", until=None):
        message = BackMsg()
        state = message.rerun_script
        state.page_script_hash, state.fragment_id = self.page, fragment
        state.widget_states.widgets.extend([*self.values.values(), *filter(None, [trigger])])
        self.socket.send(message.SerializeToString())
        for got in self.messages():
            if until and until in got.delta.new_element.markdown.body:
                return
            if got.HasField("script_finished") and got.script_finished in (0, 1, 3) and not until:
                return

    def messages(self):
        while True:
            got = ForwardMsg.FromString(self.socket.recv(100))
            if got.HasField("new_session"):
                self.session = got.new_session.initialize.session_id
            self.pages |= {p.page_name: p.page_script_hash for p in got.navigation.app_pages}
            if kind := got.delta.new_element.WhichOneof("type"):
                element = getattr(got.delta.new_element, kind)
                if getattr(element, "id", None):
                    self.widgets[getattr(element, "label", kind)] = (
                        element.id,
                        got.delta.fragment_id,
                    )
            yield got

    def act(self, verb, label=None, value=None):
        if verb == "page":
            self.page = self.pages[label]
            return self.rerun()
        widget, fragment = self.widgets[label]
        state = WidgetState(id=widget)
        if verb == "chat":
            state.chat_input_value.data = value
        elif verb == "click":
            state.trigger_value = True
        elif verb == "upload":
            self.upload(state.file_uploader_state_value.uploaded_file_info.add(), value)
        else:
            state.string_value = value
        if verb in ("chat", "click"):
            return self.rerun(state, fragment, until=value if verb == "click" else None)
        self.values[widget] = state
        return None if verb == "fill" else self.rerun(None, fragment)

    def upload(self, info, text):
        message = BackMsg()
        message.file_urls_request.session_id = self.session
        message.file_urls_request.file_names.append("notes.txt")
        self.socket.send(message.SerializeToString())
        answer = next(got for got in self.messages() if got.HasField("file_urls_response"))
        (urls,) = answer.file_urls_response.file_urls
        files = {"file": ("notes.txt", text, "text/plain")}
        requests.put(f"http://{ADDRESS}{urls.upload_url}", files=files).raise_for_status()
        info.name, info.file_id, info.size = "notes.txt", urls.file_id, len(text)
        info.file_urls.CopyFrom(urls)


tabs = {}
for name, *action in json.loads(sys.argv[2]):
    tabs[name] = tabs.get(name) or Tab()
    if "together" in str(action):
        threading.Thread(target=tabs[name].act, args=action).start()
    else:
        tabs[name].act(*action)
