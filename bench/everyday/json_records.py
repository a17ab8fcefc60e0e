"""Writing, reading and walking JSON."""

from __future__ import annotations

import json


def leaves(node: object) -> int:
    if isinstance(node, dict):
        return sum(leaves(child) for child in node.values())
    if isinstance(node, list):
        return sum(leaves(child) for child in node)
    return 1


def main() -> None:
    records = [
        {
            "id": n,
            "name": f"item {n}",
            "price": n * 0.37,
            "tags": ["a", "bc", "d" * (n % 5)],
            "stock": {"here": n % 9, "ok": n % 2 == 0},
        }
        for n in range(20_000)
    ]
    for _ in range(4):
        lines = [json.dumps(record) for record in records]
        parsed = [json.loads(line) for line in lines]
        whole = json.loads(json.dumps({"records": parsed}, sort_keys=True))
        print(leaves(whole), sum(record["stock"]["here"] for record in parsed if record["stock"]["ok"]), lines[-1])


main()
