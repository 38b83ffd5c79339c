import shutil
from pathlib import Path

import pytest

from harness import calls, says
from harness.envs import python_of

PROGRAMS = Path(__file__).with_name("programs")
OFFLINE = {
    "GRADIO_ANALYTICS_ENABLED": "False",
    "HF_HUB_OFFLINE": "1",
    "STREAMLIT_BROWSER_GATHER_USAGE_STATS": "false",
    "STREAMLIT_SERVER_ADDRESS": "127.0.0.1",
    "STREAMLIT_SERVER_HEADLESS": "true",
}


@pytest.fixture
def hosted(playhead, provider):
    """`hosted(*programs)` readies a project whose model repeats what it is told.

    A message with the word "refund" makes it call that tool first.
    """

    def ready(*programs):
        playhead.use_python(python_of("hosts"))
        playhead.env |= OFFLINE | {"GRADIO_TEMP_DIR": str(playhead.directory.parent / "gradio")}
        for program in ("assistant.py", *programs):
            shutil.copy(PROGRAMS / program, playhead.directory)
        provider.script(then=_reply)
        return playhead

    return ready


def _reply(received):
    messages = received.prompt.messages
    if "refund" in messages[-1].text and messages[-1].role == "user":
        return calls("refund", order="A-17")
    heard = [m["content"] for m in received.json["messages"] if m["role"] != "assistant"]
    return says(f"<{' / '.join(heard)}>")
