from chat import ask, touch_world
from index import search


def audit():
    touch_world("audit")


audit()
print(ask(search("returns")[0]))
