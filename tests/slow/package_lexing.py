import time

from pip._vendor.pygments.lexers.python import PythonLexer

SOURCE = "def double(x):\n    return 2 * x  \n" * 20


def word_at(number):
    tokens = list(PythonLexer().get_tokens(SOURCE))  # library: `list(PythonLexer()
    return tokens[number][1]


start = time.process_time()
while time.process_time() < start + 1:
    [word_at(number) for number in range(20)]
