import io
import plistlib
import xml.etree.ElementTree as ET
import xml.sax
from xml.dom import minidom

DOCUMENT = """<!DOCTYPE r [<!ELEMENT r (i*)>]><r xmlns:n="urn:n">\xa0<i n:k="1">a &amp; b</i><!--c--><i><![CDATA[<]]></i></r>"""

root = ET.fromstring(DOCUMENT)
print(ET.tostring(root), [item.text for item in root.iterfind("i")], root[0].attrib)
print([(event, getattr(it, "tag", it)) for event, it in ET.iterparse(io.StringIO(DOCUMENT), ["start-ns", "end"])])
print(ascii(minidom.parseString(DOCUMENT).toxml()))
try:
    ET.fromstring("<a>\n<b></a>")
except ET.ParseError as error:
    print(error, error.code, error.position)


class Builder(ET.TreeBuilder):
    def doctype(self, *details):
        print(details)


for doctype in "<!DOCTYPE a>", "<!DOCTYPE a PUBLIC 'p' 's'>":
    ET.fromstring(doctype + "<a/>", ET.XMLParser(target=Builder()))


class Printer(xml.sax.ContentHandler):
    def startElement(self, name, attributes):
        print(name, dict(attributes), self._locator.getColumnNumber())


xml.sax.parseString(DOCUMENT, Printer())
settings = {"a": [1, 2.5, True], "b": b"\0"}
print(plistlib.loads(plistlib.dumps(settings)) == settings)
