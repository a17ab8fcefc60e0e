"""The built-in reductions, over generator expressions and lambdas."""

from __future__ import annotations


def main() -> None:
    rows = [[(row * 37 + column * 11) % 101 for column in range(12)] for row in range(20_000)]
    weights = list(range(12))
    for turn in range(5):
        scores = [sum(a * b for a, b in zip(row, weights)) for row in rows]
        lively = sum(1 for row in rows if any(cell == 100 - turn for cell in row) and all(cell >= 0 for cell in row))
        spread = max(max(row) - min(row) for row in rows)
        best = max(range(len(rows)), key=lambda index: scores[index])
        order = sorted(enumerate(scores), key=lambda pair: (-pair[1], pair[0]))
        text = ";".join(",".join(str(cell) for cell in row) for row in rows[:5000])
        doubled = sum(map(lambda score: score * 2, filter(lambda score: score % 3, scores)))
        print(lively, spread, best, order[turn], len(text), doubled, min(abs(score - 3000) for score in scores))


main()
