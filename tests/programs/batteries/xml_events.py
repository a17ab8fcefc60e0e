"""What pyexpat tells its handlers, and where it says that they are."""

from xml.parsers import expat

DOCUMENT = """<?xml version="1.0" encoding="iso-8859-15"?>
<!DOCTYPE a PUBLIC "-//p" "a.dtd" [
<!ELEMENT a (#PCDATA|b)*> <!ELEMENT b ((c, d?)+ | e)>
<!ATTLIST b kind (x|y) "x" words NMTOKENS #IMPLIED>
<!ENTITY e "<b words=' p  &w; '/>&#38;amp;"> <!ENTITY w "q"> <!ENTITY far SYSTEM "far.xml">
<!NOTATION png SYSTEM "png"> <!ENTITY logo SYSTEM "logo.png" NDATA png>
]>
<a xmlns="urn:a" xmlns:p="urn:p" p:n="1&#10;2\t3">€ one\r\ntwo&lt;&e;&far;&near;&unknown;<![CDATA[<]]><!--c--><?do it?><p:b/></a>
""".encode("iso-8859-15")
EXTERNAL = {
    "a.dtd": """<!ENTITY % on "INCLUDE"> <![%on;[<!ENTITY near "%on;D">]]> <![IGNORE[<!ENTITY x>]]>""",
    "far.xml": """<?xml encoding="utf-8"?>far<p:c/>""",
}


def events(pieces, names, with_positions=False):
    seen = []
    parsers = [expat.ParserCreate(namespace_separator=" ")]

    def recorder(name):
        def record(*arguments):
            place = (parsers[-1].CurrentLineNumber, parsers[-1].CurrentColumnNumber, parsers[-1].CurrentByteIndex)
            seen.append((name, *arguments, *(place if with_positions else ())))

        return record

    def load(context, base, system_id, public_id):
        parsers.append(parsers[-1].ExternalEntityParserCreate(context))
        parsers[-1].Parse(EXTERNAL[system_id], True)
        return bool(parsers.pop())

    parser = parsers[0]
    for name in names:
        setattr(parser, f"{name}Handler", recorder(name))
    parser.ExternalEntityRefHandler = load
    parser.SetParamEntityParsing(expat.XML_PARAM_ENTITY_PARSING_ALWAYS)
    for piece in pieces:
        parser.Parse(piece)
    parser.Parse(b"", True)
    return seen


CONTENT = ["StartElement", "EndElement", "StartNamespaceDecl", "EndNamespaceDecl", "Comment", "ProcessingInstruction"]
CONTENT += ["StartCdataSection", "EndCdataSection", "SkippedEntity"]
DTD = ["XmlDecl", "StartDoctypeDecl", "EndDoctypeDecl", "ElementDecl", "AttlistDecl", "EntityDecl", "NotationDecl"]
for event in events([DOCUMENT], DTD) + events([DOCUMENT], [*CONTENT, "CharacterData"], True):
    print(ascii(event))
print(ascii([text for _, text in events([DOCUMENT], ["Default"])]))

bytewise = [DOCUMENT[n : n + 1] for n in range(len(DOCUMENT))]
print(events(bytewise, CONTENT + DTD) == events([DOCUMENT], CONTENT + DTD))

# Text that is longer than what is tokenized at a time is still one piece.
long = events(["<a>" + "<b/>" * 10 + "é" * 40000 + "</a>"], ["CharacterData"])
print([len(text) for _, text in long])
