"""A round trip through many of the library's modules, each of which is only ever warm."""

import argparse
import configparser
import difflib
import email
import email.message
import email.policy
import io
import ipaddress
import logging
import pathlib
import pprint
import shlex
import textwrap
import tomllib
import zlib
from collections.abc import Iterator
from fractions import Fraction
from html.parser import HTMLParser
from urllib.parse import parse_qs, urlencode, urljoin, urlsplit


class Links(HTMLParser):
    def __init__(self) -> None:
        super().__init__()
        self.found: list[str] = []

    def handle_starttag(self, tag: str, attrs: list[tuple[str, str | None]]) -> None:
        self.found += [
            urljoin("https://example.org/a/b", value) for _, value in attrs if value
        ]


def options(turn: int) -> dict[str, object]:
    parser = argparse.ArgumentParser(prog="tool")
    parser.add_argument("paths", nargs="+", type=pathlib.PurePosixPath)
    parser.add_argument("--ratio", type=Fraction, default=Fraction(1, 3))
    parser.add_argument("--network", type=ipaddress.ip_network)
    parser.add_argument("-v", action="count")
    line = (
        f"'a b/{turn}.txt' ../c --ratio {turn}/7 --network 10.{turn % 256}.0.0/16 -vv"
    )
    return vars(parser.parse_args(shlex.split(line)))


def texts(turn: int) -> Iterator[str]:
    listing = pprint.pformat(options(turn), width=40)
    yield listing

    settings = configparser.ConfigParser()
    settings.read_string(
        f"[main]\nhome = /srv/{turn}\nlogs = %(home)s/logs\nfast = yes\n"
    )
    table = tomllib.loads(
        f'[main]\nlogs = "{settings["main"]["logs"]}"\nsizes = [{turn}, 0x10, 1.5]\n'
    )
    query = urlencode(table["main"], doseq=True)
    links = Links()
    links.feed(
        f'<p>See <a href="../{turn}?{query}">this &amp; that</a><img src="i.png"></p>'
    )
    yield repr([parse_qs(urlsplit(link).query) for link in links.found])

    message = email.message.EmailMessage()
    message["Subject"] = f"Résumé of turn {turn}"
    message["To"] = f"Reader {turn} <reader{turn}@example.org>"
    message.set_content(textwrap.fill(listing, 30))
    received = email.message_from_bytes(message.as_bytes(), policy=email.policy.default)
    yield received["Subject"]
    yield from difflib.unified_diff(
        listing.splitlines(), received.get_content().splitlines()
    )


def main() -> None:
    log = io.StringIO()
    logging.basicConfig(
        stream=log, level=logging.INFO, format="%(levelname)s %(funcName)s %(message)s"
    )
    for turn in range(300):
        for text in texts(turn):
            logging.info("%d: %s", turn, text)
    print(zlib.crc32(log.getvalue().encode()))


main()
