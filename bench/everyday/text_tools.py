"""Building, slicing, splitting and formatting strings."""

from __future__ import annotations

WORDS = "the quick brown fox jumps over a lazy dog while Seven Wizards quietly box".split()


def shifted(text: str, by: int) -> str:
    result = ""
    for character in text:
        if character.islower():
            result += chr((ord(character) - 97 + by) % 26 + 97)
        else:
            result += character
    return result


def main() -> None:
    lines = [" ".join(WORDS[(row * step) % len(WORDS)] for step in range(1, 9)) for row in range(40_000)]
    table = [f"{row:>6} | {line[:20].title():<22}| {len(line) / 7:.2f} | %05d" % (row * 3) for row, line in enumerate(lines)]
    cells = [[cell.strip() for cell in line.split("|")] for line in table]
    print(table[777], sum(int(row[0]) + float(row[2]) for row in cells))
    print(sum(shifted(line, 13).count("a") for line in lines))
    pairs: dict[str, int] = {}
    for line in lines:
        squeezed = line.lower().replace(" ", "")
        for start in range(len(squeezed) - 2):
            piece = squeezed[start : start + 3]
            if piece != piece[::-1] and not piece.startswith("q"):
                pairs[piece] = pairs.get(piece, 0) + 1
    print(max(pairs, key=lambda piece: (pairs[piece], piece)))


main()
