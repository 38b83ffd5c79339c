"""What a chat's branch has written only in private is offered when it ends."""

from playwright.sync_api import expect

from harness.cli import wait_until
from server.driving import Server

DIARY = """
while True:
    said = input("You: ")
    with open("diary.txt", "a") as diary:
        print(said, file=diary)
    print("Noted.")
"""


def say(api, chat, text, after):
    def waiting():
        found = api.get(f"chats/{chat}").json()
        return found if found["status"] == "waiting" and not found["unsent"] else None

    turn = wait_until(waiting)["turns"][after]["id"]
    api.post(f"chats/{chat}/say", json={"text": text, "after": turn}).raise_for_status()
    wait_until(waiting)


def test_the_page_and_the_terminal_name_the_private_files(page, playhead):
    playhead.write("diary.py", DIARY)
    with playhead.start("ui", "--chat", "diary.py", "--port", "0", "--no-open") as process:
        try:
            server = Server(process.stdout.readline().strip(), process)
            with server.api() as api:
                chat = api.post("chats").json()["id"]
                for text, after in (("one", 0), ("two", 1), ("other", 1)):
                    say(api, chat, text, after)
                branch = api.post(f"chats/{chat}/stop").json()["run"]
            offer = f"playhead files {branch} --apply"
            page.goto(server.at(f"chat/{chat}"))
            expect(page.get_by_text(offer)).to_contain_text("diary.txt")
        finally:
            process.terminate()
        assert offer in process.communicate(timeout=60)[1]
    assert playhead.lines("diary.txt") == ["one", "two"]
