"""Regular expressions over the lines of a log."""

from __future__ import annotations

import re
from collections import Counter

LINE = re.compile(r'(?P<host>\d+\.\d+\.\d+\.\d+) - (\w+) \[([^\]]+)\] "(GET|POST|PUT) (\S+)" (\d{3}) (\d+)$')
VERBS, PAGES = ["GET", "POST", "PUT"], ["/index.html", "/api/v2/items?id=42&sort=name", "/static/app.js", "/login"]


def main() -> None:
    lines = [
        f'10.{n % 7}.{n % 251}.{n % 13} - user{n % 97} [12/Mar/2020:{n % 24:02}:{n % 60:02}] "{VERBS[n % 3]} {PAGES[n % 4]}" '
        f"{200 + n % 5 * 100} {n * 7 % 9000}"
        for n in range(100_000)
    ]
    sizes: Counter[str] = Counter()
    for line in lines:
        found = LINE.match(line)
        if found and not re.search(r"\.(js|css)\b", found.group(5)):
            sizes[found["host"]] += int(found.group(7))
    text = "\n".join(lines)
    print(sizes.most_common(2), len(re.findall(r"\b[a-z]+\d+\b", text)), len(re.split(r"[?&=]", text)))
    print(len(re.sub(r"(\d+):(\d+)\]", lambda match: f"{match[2]}m]", text)), len(re.sub(r"\s+", " ", text)))


main()
