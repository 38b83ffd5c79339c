from chat import in_turn, loop

cart = []


def add_to_cart(item):
    cart.append(item)
    return f"{len(cart)} in cart"


def checkout():
    return list(cart)


loop(in_turn(add_to_cart, checkout))
print(cart)
