"""Grouping and summing records made of dataclasses, named tuples and enums."""

from __future__ import annotations

import enum
import random
from collections import Counter, defaultdict
from dataclasses import dataclass, field
from typing import NamedTuple


class Kind(enum.Enum):
    SALE = 1
    REFUND = 2
    FEE = 3


class Entry(NamedTuple):
    account: str
    kind: Kind
    cents: int


@dataclass
class Account:
    balance: int = 0
    history: list[int] = field(default_factory=list)

    def apply(self, entry: Entry) -> None:
        self.balance += entry.cents if entry.kind is Kind.SALE else -entry.cents
        self.history.append(self.balance)


@dataclass(frozen=True, order=True)
class Rank:
    peak: int
    name: str


def main() -> None:
    random.seed(7)
    kinds = list(Kind)
    entries = [Entry(f"acct{random.randrange(9000)}", random.choice(kinds), random.randint(1, 9999)) for _ in range(300_000)]
    accounts: defaultdict[str, Account] = defaultdict(Account)
    for entry in entries:
        accounts[entry.account].apply(entry)
    print(Counter(entry.kind.name for entry in entries).most_common())
    print(sum(entry.cents * entry.kind.value for entry in entries if entry.kind != Kind.FEE))
    print(sorted(Rank(max(account.history), name) for name, account in accounts.items())[-2:])


main()
