TEXTS = ["ab, Cd 12\t~" * 30, "ab, Çd ١2\t€" * 30, "\0\x7f a" * 40]


class Loud(str):
    def __eq__(self, other):
        return True

    __hash__ = str.__hash__


def classify(text):
    counts = [0] * 9
    for index, character in enumerate(text):
        counts[0] += character == "a"
        counts[1] += "0" <= character <= "9"
        counts[2] += character in "a,~"
        counts[3] += character not in ("b", "Cd", " ")
        counts[4] += character.isalpha() + 2 * character.isdigit() + 4 * character.isspace()
        counts[5] += ord(text[-index]) if len(text[-index]) == 1 else 0
        counts[6] += character != text[index - 11]
        counts[7] += chr(index % 200) < character
        counts[8] += character in {"C", "€", ""}
    return counts


for text in [*TEXTS, [*TEXTS[0], "", "ab", "Cd", Loud("z"), "é"]]:
    print(classify(text))

words = [a + b + c for a in ("", "x", "é") for b in ("", "y", "middle", "muddle", "m" * 20) for c in ("", "x", "z")]
print([sum(word == other for other in words) for word in words] * 2 == [words.count(word) for word in words * 2])
print([sum(1 for word in words * 9 if word == "xz"), sum(1 for word in words * 9 if word != "xmiddlez")])


def build(count):
    text, kept = "", []
    for index in range(count):
        text += "é" if index == 250 else chr(97 + index % 26)
        if text[-1] == "z":
            kept.append(text)
    return len(text), [len(it) for it in kept], text[245:255]


print(build(400))
