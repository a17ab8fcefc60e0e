import traceback

for source in "whille True:\n    pass", "form os import path", "def f():\n    returm 1", "[1 fur x in y]", "a b":
    try:
        compile(source, "<typed>", "exec")
    except SyntaxError as error:
        print("".join(traceback.format_exception_only(error)))


class Settings:
    the_rather_long_name_of_an_attribute_that_is_misspelled = colour = 1


for name in "color", "the_rather_long_name_of_an_atribute_that_is_misspelled", "size":
    try:
        getattr(Settings, name)
    except AttributeError as error:
        print(traceback.format_exception_only(error)[0].partition(". ")[2].strip())

# The group that `except*` makes for a bare exception starts at the clause.
try:
    try:
        raise ValueError
    except* ValueError:
        raise
except ExceptionGroup as group:
    print([[entry.lineno for entry in traceback.extract_tb(it.__traceback__)] for it in (group, *group.exceptions)])
