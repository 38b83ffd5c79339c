import time

import streamlit as st
from assistant import Assistant


def home():
    if st.text_input("Passphrase", type="password") != st.secrets["door"]:
        st.stop()
    st.session_state.is_in = True


def summarise():
    text = st.session_state.notes.read().decode()
    st.session_state.summary = Assistant().ask(f"{st.session_state.tone} {text}")


@st.fragment
def poet():
    if st.button("Rhyme"):
        st.write(Assistant().ask(f"Rhyme {st.session_state.ticks}"))


def desk():
    assert st.session_state.is_in
    with st.form("form"):
        st.text_input("Tone", key="tone")
        st.file_uploader("Notes", key="notes")
        st.form_submit_button("Summarise", on_click=summarise)
    st.write(st.session_state.get("summary", "No summary."))
    if st.button("Count"):
        for st.session_state.ticks in range(100_000):
            st.write(f"tick {st.session_state.ticks}")
            time.sleep(0.02)
    if st.button("Later"):
        st.session_state.is_due = True
        st.rerun()
    if st.session_state.pop("is_due", False):
        st.table({"reply": [Assistant().ask("Now.")]})
    poet()


st.navigation([st.Page(home), st.Page(desk)]).run()
