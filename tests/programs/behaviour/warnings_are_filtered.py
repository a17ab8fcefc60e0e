# Warnings are filtered as by CPython's native module, which differs from the library's Python version.
import sys
import warnings

print(warnings.filters[0], hasattr(warnings.warn, "__code__"))


def issue_from(module, text="text"):
    exec("warn(text)\nwarn(text)", {"__name__": module, "warn": warnings.warn, "text": text})


for action in ("default", "once", "module", "always", "ignore"):
    with warnings.catch_warnings(record=True, action=action) as shown:
        issue_from("first")
        issue_from("second")
        issue_from(None)
    print(action, [warning.lineno for warning in shown])

with warnings.catch_warnings(action="error"):
    try:
        warnings.warn("raised", RuntimeWarning, stacklevel=1)
    except RuntimeWarning as error:
        print(error, "has one frame:", error.__traceback__.tb_next is None)

with warnings.catch_warnings(record=True, action="always") as shown:
    warnings.warn("beyond the stack", stacklevel=9)
    warnings.warn("skipped", skip_file_prefixes=(__file__,))
    (lambda: warnings.warn("caller", stacklevel=2))()
    warnings.warn_explicit(FutureWarning("given"), None, "file.py", 7)
print([(it.category.__name__, it.filename.replace(sys.argv[0], "HERE")[-4:], it.lineno) for it in shown])
