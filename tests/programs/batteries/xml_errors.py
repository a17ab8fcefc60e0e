"""Malformed documents get Expat's messages and positions, and entities cannot expand without limit."""

from xml.parsers import expat


def outcome(document, limit=None):
    parser = expat.ParserCreate(namespace_separator="}")
    if limit is not None:
        parser.SetBillionLaughsAttackProtectionActivationThreshold(limit)
    try:
        parser.Parse(document, True)
    except expat.ExpatError as error:
        return f"{error} ({error.code})"
    return "well-formed"


for document in [
    "", " \n", "text", "two words", '{"json": 1}', "<", "<a", "<a>", "<a></b>", "<a/><b/>", "<a/>x", "</a>", "<1/>",
    "<a b/>", "<a b=1/>", "<a b='<'/>", "<a b='1' b='2'/>", "<a b='1'c='2'/>", "<a>\n\r\né & b</a>", "<a>&b</a>",
    "<a>&b;</a>", "<a b='&c;'/>", "<a>&#0;</a>", "<a>&#xZ;</a>", "<a>\x01</a>", "<a>]]></a>", "<a><![CDATA[x",
    "<a><![CDAT[</a>", "<!-- a -- b --><a/>", "<!-- a", " <?xml version='1.0'?><a/>", "<?xml?><a/>",
    "<?xml version='1.0' standalone='maybe'?><a/>", "<?xml version='1.1'?><a/>", "<!doctype html><a/>",
    "<!DOCTYPE a><!DOCTYPE a><a/>", "<a><!DOCTYPE a></a>", "<p:a/>", "<a p:b=''/>", "<a:b:c/>", "<a xmlns:p=''/>",
    "<a xmlns:xml='x'/>", "<a xmlns='}'/>", "<a xmlns:p='u' xmlns:q='u' p:b='' q:b=''/>",
    "<!DOCTYPE a [<!ENTITY e '&e;'>]><a>&e;</a>", "<!DOCTYPE a [<!ENTITY e '<b>'>]><a>&e;</b></a>",
    "<!DOCTYPE a [<!ENTITY e SYSTEM '/etc/hostname'>]><a>&e;</a>",
    b"<a>\xff</a>", b"<a>\xc3", b"\xef\xbb\xbf<a/>", "<a>é</a>".encode("utf-16"),
    b"<?xml version='1.0' encoding='utf-16'?><a/>", b"<?xml version='1.0' encoding='us-ascii'?><a>\xe9</a>",
]:
    print(ascii(document), outcome(document))

laughs = "".join(f"<!ENTITY e{n + 1} '{f'&e{n};' * 10}'>" for n in range(9))
for use in "<a>&e9;</a>", "<a b='&e9;'/>":
    print(outcome(f"<!DOCTYPE a [<!ENTITY e0 '{'ha' * 2000}'>{laughs}]>{use}").partition(":")[0])
    print(outcome(f"<!DOCTYPE a [<!ENTITY e0 ''>{laughs}]>{use}", limit=1000).partition(":")[0])
print(outcome(f"<!DOCTYPE a [<!ENTITY e '{'x' * 20000}'>]><a>{'&e;' * 1000}</a>").partition(":")[0])

chain = "".join(f"<!ENTITY e{n + 1} '&e{n};'>" for n in range(1100))
print(outcome(f"<!DOCTYPE a [<!ENTITY e0 '.'>{chain}]><a b='&e1100;'>&e1100;</a>"))
