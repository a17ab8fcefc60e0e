"""TLS over sockets on the loopback address: names, protocols, large writes, time-outs and endings."""

import socket
import ssl
import tempfile
import threading

from support.certificates import Certificate

root = Certificate("root", is_authority=True)
serving = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
with tempfile.TemporaryDirectory() as folder:
    serving.load_cert_chain(Certificate("server", root, hosts=["localhost"]).save(folder))
serving.set_alpn_protocols(["h2", "http/1.1"])
names = []
serving.sni_callback = lambda connection, name, context: names.append(name)
trusting = ssl.create_default_context(cadata=root.pem)
trusting.set_alpn_protocols(["http/1.1"])
listener = socket.create_server(("127.0.0.1", 0))
DATA = bytes(range(256)) * 1000


def talk(serve, use):
    def accept():
        with serving.wrap_socket(listener.accept()[0], server_side=True) as connection:
            serve(connection)

    server = threading.Thread(target=accept)
    server.start()
    plain = socket.create_connection(listener.getsockname())
    with trusting.wrap_socket(plain, server_hostname="localhost", suppress_ragged_eofs=False) as client:
        use(client)
    server.join()


def send_and_unwrap(connection):
    connection.recv(1)
    connection.sendall(DATA)
    connection.unwrap().sendall(b"plain")


def receive_and_unwrap(client):
    print(client.version(), client.selected_alpn_protocol(), names)
    client.settimeout(0.01)
    try:
        client.recv(1)
    except TimeoutError as error:
        print(error)
    client.setblocking(False)
    try:
        client.recv(1)
    except ssl.SSLWantReadError as error:
        print(error.errno)

    client.settimeout(30)
    client.send(b"!")
    with client.makefile("rb") as file:
        print(file.read(len(DATA)) == DATA)
    print(client.recv(1), client.unwrap().recv(5))


def receive_too_much(client):
    print(client.recv(100))
    try:
        client.recv(100)
    except ssl.SSLEOFError as error:
        print(error.reason)


talk(send_and_unwrap, receive_and_unwrap)
talk(lambda connection: connection.sendall(b"cut short"), receive_too_much)
listener.close()
