# A file that the program drops, alone or in a cycle, gets all that was written to it, and a warning.
import gc
import gzip
import io
import os
import sys
import tempfile
import warnings

with tempfile.TemporaryDirectory() as folder:
    path = os.path.join(folder, "file")
    with warnings.catch_warnings(record=True) as log:
        warnings.simplefilter("always")
        for mode, data in (("w", "text"), ("wb", b"bytes")):
            open(path, mode).write(data)
            gc.collect()
            with open(path) as file:
                print(file.read())
        with open(path) as file:
            open(file.fileno(), closefd=False)
    print([(warning.category.__name__, type(warning.source).__name__) for warning in log])

    with warnings.catch_warnings(action="ignore"):
        gzip.open(path, "wt").write("compressed")
        gc.collect()
    with gzip.open(path) as file:
        print(file.read())


class Stubborn(io.RawIOBase):
    def close(self):
        raise OSError("will not")


sys.unraisablehook = lambda report: print(report.err_msg[:39], report.exc_value)
Stubborn()
gc.collect()
