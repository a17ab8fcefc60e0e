"""A generator pipeline over strings, dicts and sorting."""

SYLLABLES = ["ka", "lo", "mi", "ne", "su", "ta", "ri"]


def main() -> None:
    codes = (index * index % 100_003 for index in range(500_000))
    words = (SYLLABLES[code % 7] + SYLLABLES[code // 7 % 7] + SYLLABLES[code // 49 % 7] for code in codes)
    counts: dict[str, int] = {}
    for word in words:
        counts[word] = counts.get(word, 0) + 1
    print(sorted(counts.items(), key=lambda item: (-item[1], item[0]))[:3])


main()
