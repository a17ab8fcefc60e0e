# The overlay's fixes to the modules that read and write data.
import _pydatetime
import configparser
import gettext
import io
import ipaddress
import json
import netrc
import os
import sys
import tarfile
import tempfile
import types
import warnings
import zipfile
from email.message import EmailMessage
from xml.dom import minidom
from xml.etree import ElementTree
from xml.sax import saxutils
from zoneinfo import _zoneinfo


def show(name, call, *args, **keywords):
    try:
        print(name, ascii(call(*args, **keywords)))
    except Exception as error:
        print(name, type(error).__name__)


for text in ["+020-01-02", "2020-+1-02", "2020-01- 2", "2020-W+1-2", "2020-W01-٢", "2020-W01-2"]:
    show(ascii(text), lambda text: str(_pydatetime.date.fromisoformat(text)), text)
for text in ["12:3_", "12:+3", "12:30:45.", "١٢:30", "12:30:45.5"]:
    show(ascii(text), lambda text: str(_pydatetime.time.fromisoformat(text)), text)

for allow_no_value in (False, True):
    parser = configparser.ConfigParser(delimiters=(" ", "="), allow_no_value=allow_no_value)
    parser.read_string("[s]\nname some value\n")
    print(dict(parser["s"]))

for charset in ("latin_1", "US-ASCII", "utf-8"):
    message = EmailMessage()
    message.set_content("text", charset=charset)
    print(message["Content-Type"])

print([gettext.c2py(formula)(0) for formula in ("!n+1", "!n*3", "!!n+2", "1+!n")])
for make in (ipaddress.ip_address, ipaddress.ip_interface):
    show("exploded", lambda make: make("fe80::1%lo").exploded, make)
print(ipaddress.ip_network("fe80::/64").exploded, hasattr(json.JSONDecodeError, "_from_serde"))

with tempfile.NamedTemporaryFile("w") as file:
    file.write('machine one login "" password ""\nmachine other login b password')
    file.flush()
    show("netrc", lambda: netrc.netrc(file.name).hosts)
    file.write(' c "" machine unreached')
    file.flush()
    show("empty token", lambda: netrc.netrc(file.name).hosts)

with warnings.catch_warnings(action="ignore"):
    import nturl2path
show("to URL", nturl2path.pathname2url, "\\\\h\udcff\\s\\\udcfe")
show("from URL", nturl2path.url2pathname, "/a/%FF")

# Writing a property list needs no parser.
sys.modules["xml.parsers.expat"] = types.SimpleNamespace(ParserCreate=None)
plistlib = __import__("plistlib")
for layout in (plistlib.FMT_XML, plistlib.FMT_BINARY):
    mixed = {"b": 1, 2: 2, "a": 3}
    print(plistlib.dumps(mixed, fmt=layout, skipkeys=True) == plistlib.dumps({"a": 3, "b": 1}, fmt=layout))
    try:
        plistlib.dumps(mixed, fmt=layout)
    except TypeError as error:
        print(error)

# A sparse member whose stored size is in an extended header, and a member after it.
stored = b"1\n0\n5\n".ljust(512, b"\0") + b"hello"
sparse = tarfile.TarInfo("stand-in")
sparse.size = len(stored)
sparse.pax_headers = {
    "size": str(len(stored)),
    "GNU.sparse.major": "1",
    "GNU.sparse.minor": "0",
    "GNU.sparse.name": "sparse",
    "GNU.sparse.realsize": "5000",
}
archive = io.BytesIO()
with tarfile.open(fileobj=archive, mode="w") as tar:
    tar.addfile(sparse, io.BytesIO(stored))
    tar.addfile(tarfile.TarInfo("after"))
show("sparse", lambda: tarfile.open(fileobj=io.BytesIO(archive.getvalue())).getnames())

archive = io.BytesIO()
with zipfile.ZipFile(archive, "w", zipfile.ZIP_BZIP2) as zipped:
    zipped.writestr("zeros", bytes(100_000))
with zipfile.ZipFile(archive).open("zeros") as member:
    print(len(member._read1(10)), len(member.read()))

root = ElementTree.Element("root")
root.text = "\xa0"
for tail in ("\xa0", " ", "\xa0"):
    ElementTree.SubElement(root, "item").tail = tail
ElementTree.indent(root)
print(ascii(ElementTree.tostring(root, "unicode")))
print(root.findall("item[2]") == [root[1]], root.findall("item[last()]") == [root[2]], root.findall("item[9]"))
pieces = []
writer = ElementTree.C14NWriterTarget(pieces.append, strip_text=True)
writer.start("a", {})
writer.data(" \xa0x\xa0 ")
writer.end("a")
print(ascii("".join(pieces)))

document = minidom.Document()
element = document.appendChild(document.createElement("a"))
document._elem_info["a"] = types.SimpleNamespace(isElementContent=lambda: True)
print([element.appendChild(document.createTextNode(text)).isWhitespaceInElementContent for text in " \xa0"])

output = io.StringIO()
generator = saxutils.XMLGenerator(output)
generator.startPrefixMapping(None, 'a"&<')
generator.startPrefixMapping("p", "b&")
generator.startElementNS(("b&", "tag"), None, {})
print(output.getvalue())

for rule in ["AAA", "A A1", "AAA1B B,0,1", "AAA1BBB,M3.2x0,M11.1.0", "AAA1BBB,J1_0,J20", "AAA1BBB,+1,2", "AAA1BBB,J10,20"]:
    show(rule, lambda rule: type(_zoneinfo._parse_tz_str(rule)).__name__, rule)

# The data filter makes no folder outside its destination.
with tempfile.TemporaryDirectory() as folder:
    print(tarfile.data_filter(tarfile.TarInfo("../out/../in/f"), os.path.join(folder, "in")).name)
