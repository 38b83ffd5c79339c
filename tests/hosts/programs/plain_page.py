import threading

import streamlit as st
from assistant import Assistant


@st.cache_resource
def meeting():
    return threading.Barrier(2)


def refund(order):
    with open("ledger.txt", "a") as ledger:
        ledger.write(f"{order}\n")
    return "refunded"


st.session_state.setdefault("kept", []).append(refund)  # No rerun's function is ever collected.
if question := st.chat_input():
    if "together" in question and not st.secrets.get("is_alone"):
        meeting().wait(60)
    st.write(Assistant(tool=refund).ask(question))
