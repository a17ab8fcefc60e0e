# The overlay's fixes to the network modules, on canned streams.
import http.client
import http.cookiejar
import http.server
import imaplib
import io
import tempfile
import urllib.request


class Canned:
    def __init__(self, incoming):
        self.incoming = incoming
        self.sent = b""

    def makefile(self, *args):
        return io.BytesIO(self.incoming)

    def sendall(self, data):
        self.sent += data


def fetch(incoming):
    response = http.client.HTTPResponse(Canned(incoming))
    try:
        response.begin()
        return response.read()
    except http.client.HTTPException as error:
        return error


for count in (99, 100):
    print(fetch(b"HTTP/1.1 100 Continue\r\n\r\n" * count + b"HTTP/1.1 200 OK\r\n\r\nbody"))
for count in (100, 101):
    chunked = b"HTTP/1.1 200 OK\r\nTransfer-Encoding: chunked\r\n\r\n1\r\nx\r\n0\r\n"
    print(fetch(chunked + b"A: b\r\n" * count + b"\r\n"))


class Quiet(http.server.BaseHTTPRequestHandler):
    def log_message(self, *args):
        pass


for line in (b"GET / HTTP/x", b"GET / HTTP/2.0", b"GET", b"GET / / HTTP/0.9", b"PUT /"):
    connection = Canned(line + b"\r\n\r\n")
    Quiet(connection, ("peer", 0), None)
    print(connection.sent[:12])

with tempfile.NamedTemporaryFile("w") as file:
    file.write("# netscape http cookie file\nhost.test\tFALSE\t/\tFALSE\t0\tname\tvalue\n")
    file.flush()
    jar = http.cookiejar.MozillaCookieJar()
    jar.load(file.name, ignore_discard=True)
    print([(cookie.name, cookie.expires, cookie.discard) for cookie in jar])

passwords = urllib.request.HTTPPasswordMgrWithPriorAuth()
passwords.add_password(None, "https://secure.test/a", "user", "secret", is_authenticated=True)
passwords.add_password(None, "any.test", "other", "word", is_authenticated=True)
for uri in ("https://secure.test/a/b", "http://secure.test/a", "http://secure.test:443/a", "http://any.test/"):
    print(uri, passwords.find_user_password(None, uri), passwords.is_authenticated(uri))


class Mailbox(imaplib.IMAP4):
    def open(self, *args):
        self.lines = [b"* OK [CAPABILITY IMAP4rev1] hello\r\n"]

    def readline(self):
        return self.lines.pop(0)

    def send(self, data):
        self.lines.append(data.split()[0] + b" OK [CAPABILITY IMAP4rev1 IDLE] done\r\n")


mailbox = Mailbox()
print(mailbox.capabilities, mailbox.response("CAPABILITY"))
mailbox.login("user", "word")
print(mailbox.capabilities, mailbox.response("CAPABILITY"))
