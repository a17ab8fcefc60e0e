import datetime as dt


def show(label, f):
    try:
        print(label, "->", f())
    except Exception as e:
        print(label, "raises", type(e).__name__)
class Fiscal(dt.date):
    def __init__(self, *args):
        self._year = "fiscal"
show("subclass with its own _year", lambda: Fiscal(2020, 1, 2).year)
for s in ["2020-05-06T 7:08", "2020-05-0\u0666", "2020-05-06T07:08:09.120 "]:
    show(ascii(s), lambda: dt.datetime.fromisoformat(s))
show("assign to the class", lambda: setattr(dt.datetime, "now", None))
