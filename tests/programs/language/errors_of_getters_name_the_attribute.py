"""An `AttributeError` that comes out of a getter says what was looked for, and where."""


class Refusal:
    def __get__(self, instance, owner):
        raise AttributeError("refused")


class Thing:
    described = Refusal()

    def __repr__(self):
        return "thing"

    @property
    def plain(self):
        raise AttributeError("no")

    @property
    def captured(self):
        def later():
            return self

        raise AttributeError(later)

    @property
    def misspelt(self):
        return self.colour


for ask in (
    lambda thing: thing.plain,
    lambda thing: thing.captured,
    lambda thing: thing.misspelt,
    lambda thing: thing.described,
):
    try:
        ask(Thing())
    except AttributeError as error:
        print(error.name, error.obj)
