"""An interpreter with a long chain of `elif`."""

from __future__ import annotations

SOURCE = """push 0; store total; push 2; store n; push 2; store d;
load d; dup; mul; load n; greater; jump_if 22; load n; load d; mod; jump_unless 26; load d; push 1; add; store d; jump 6; halt;
load total; load n; add; store total; load n; push 1; add; dup; store n; push 22000; less; jump_if 4; halt"""


def run(program: list[tuple[str, str]]) -> dict[str, int]:
    stack: list[int] = []
    variables: dict[str, int] = {}
    counter = 0
    while True:
        operation, argument = program[counter]
        counter += 1
        if operation == "halt":
            return variables
        elif operation == "push":
            stack.append(int(argument))
        elif operation == "dup":
            stack.append(stack[-1])
        elif operation == "store":
            variables[argument] = stack.pop()
        elif operation == "load":
            stack.append(variables[argument])
        elif operation == "jump":
            counter = int(argument)
        elif operation in ("jump_if", "jump_unless"):
            if bool(stack.pop()) == (operation == "jump_if"):
                counter = int(argument)
        else:
            right, left = stack.pop(), stack.pop()
            if operation == "add":
                stack.append(left + right)
            elif operation == "mul":
                stack.append(left * right)
            elif operation == "mod":
                stack.append(left % right)
            elif operation == "less":
                stack.append(left < right)
            elif operation == "greater":
                stack.append(left > right)


def main() -> None:
    print(run([statement.strip().partition(" ")[::2] for statement in SOURCE.split(";")]))


main()
