"""Serves the shop on loopback with each certificate in the arguments, until stdin ends."""

import logging
import sys
import threading

from flask import Flask, render_template_string
from werkzeug.serving import make_server

from shop.cart import Cart

app = Flask(__name__)


@app.get("/price/<name>/<int:quantity>")
def price(name, quantity):
    cart = Cart()
    cart.add(name, quantity)
    page = "<p>{{ label }}: {{ total }}</p>"
    return render_template_string(page, label=f"{name} & co", total=cart.total())


def start(certificate):
    server = make_server("127.0.0.1", 0, app, ssl_context=(certificate, certificate))
    threading.Thread(target=server.serve_forever, daemon=True).start()
    return server.server_port


if __name__ == "__main__":
    logging.getLogger("werkzeug").setLevel(logging.ERROR)
    print(*map(start, sys.argv[1:]), flush=True)
    sys.stdin.read()
