"""Whom a default context trusts, and for which names. The two ends talk through memory."""

import os
import ssl
import tempfile

from support.certificates import Certificate

scratch = tempfile.TemporaryDirectory()
folder = scratch.name
root = Certificate("root", is_authority=True)
middle = Certificate("middle", root, is_authority=True)
good = Certificate("good", root, hosts=["good.test", "*.wild.test"], addresses=[(127, 0, 0, 1)])


def serving(certificate, *chain):
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    context.load_cert_chain(certificate.save(folder, *chain))
    return context


def connect(client_context, server_context, host):
    up, down = ssl.MemoryBIO(), ssl.MemoryBIO()
    client = client_context.wrap_bio(down, up, server_hostname=host)
    server = server_context.wrap_bio(up, down, server_side=True)
    for end in (client, server) * 3:
        try:
            end.do_handshake()
        except ssl.SSLWantReadError:
            pass
    return client, server


def attempt(label, client_context, server_context, host="good.test"):
    try:
        client, server = connect(client_context, server_context, host)
        client.write(b"hello")
        print(label, "->", client.version(), server.read())
    except ssl.SSLCertVerificationError as error:
        print(label, "->", error.reason, error.verify_code, error.verify_message)
    except ssl.SSLError as error:
        print(label, "->", error.reason)


trusting = ssl.create_default_context(cadata=root.pem)
server = serving(good)
print(trusting.verify_mode, trusting.check_hostname, trusting.minimum_version.name)
for host in "good.test", "GOOD.test", "a.wild.test", "a.b.wild.test", "bad.test", "127.0.0.1", "127.0.0.2":
    attempt(host, trusting, server, host)

far = Certificate("far", middle, hosts=["good.test"])
attempt("with its chain", trusting, serving(far, middle))
attempt("without it", trusting, serving(far))
attempt("signed by a leaf", trusting, serving(Certificate("x", good, hosts=["good.test"]), good))
attempt("expired", trusting, serving(Certificate("old", root, hosts=["good.test"], until="210101")))
alone = Certificate("alone", hosts=["good.test"], is_authority=True)
attempt("self-signed", trusting, serving(alone))
attempt("and trusted", ssl.create_default_context(cadata=alone.der), serving(alone))
attempt("unverified", ssl._create_unverified_context(), serving(alone), "bad.test")

os.environ["SSL_CERT_FILE"] = os.environ["SSL_CERT_DIR"] = os.path.join(folder, "absent")
attempt("an empty store", ssl.create_default_context(), server)
os.environ["SSL_CERT_DIR"] = folder
with open(os.path.join(folder, root.hashed_name()), "w") as file:
    file.write(root.pem)
attempt("SSL_CERT_DIR", ssl.create_default_context(), server)
os.environ["SSL_CERT_FILE"] = os.environ["SSL_CERT_DIR"] = file.name
attempt("SSL_CERT_FILE", ssl.create_default_context(), server)

print(connect(trusting, server, "good.test")[0].getpeercert())

demanding = serving(good)
demanding.verify_mode = ssl.CERT_REQUIRED
demanding.load_verify_locations(cadata=root.pem)
attempt("no client certificate", trusting, demanding)
trusting.load_cert_chain(Certificate("client", root).save(folder))
trusting.maximum_version = ssl.TLSVersion.TLSv1_2
attempt("one", trusting, demanding)

try:
    trusting.wrap_bio(ssl.MemoryBIO(), ssl.MemoryBIO())
except ValueError as error:
    print(error)
scratch.cleanup()
