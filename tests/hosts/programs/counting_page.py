import sqlite3
from contextlib import closing

import assistant
import streamlit as st

if question := st.chat_input("Ask"):
    assistant.Assistant("Be brief.").ask(question)
    with closing(sqlite3.connect("turns.db")) as database, database:
        database.execute("CREATE TABLE IF NOT EXISTS turns (question)")
        database.execute("INSERT INTO turns VALUES (?)", [question])
        st.text(f"rows {database.execute('SELECT count(*) FROM turns').fetchone()[0]}")
