from chat import touch_world


def search(query):
    touch_world("search")
    return ["Returns are free for thirty days.", "Gift cards cannot be exchanged for cash."]
