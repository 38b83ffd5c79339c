import uuid

import assistant
import streamlit as st


def refund(order):
    st.write("Refunding...")
    st.session_state.refunds += 1
    return assistant.refund(order)


@st.cache_data
def motto():
    return assistant.Assistant("Motto.").ask("One line.")


if "agent" not in st.session_state:
    key = st.secrets["provider"]["api_key"]
    st.session_state.agent = assistant.Assistant("Be brief.", key, refund)
    st.session_state.update(said=[], refunds=0, visitor=str(uuid.uuid4()))

st.title("Support")
st.caption(motto())
for role, text in st.session_state.said:
    st.chat_message(role).write(text)
if question := st.chat_input("Ask"):
    st.chat_message("user").write(question)
    answer = st.chat_message("assistant").write_stream(iter(st.session_state.agent.ask(question)))
    st.session_state.said += [("user", question), ("assistant", answer)]
st.sidebar.text(f"{st.session_state.refunds} refunds for {st.session_state.visitor}")
