class Base:
    made = 0

    def __init__(self, value):
        Base.made += 1
        self.value = value
        self.__hidden = 1

    def __init_subclass__(cls, tag="none"):
        cls.tag = tag

    def describe(self):
        return "base"

    @property
    def double(self):
        return self.value * 2

    @double.setter
    def double(self, value):
        self.value = value // 2

    @classmethod
    def of(cls, value):
        return cls(value)

    @staticmethod
    def plain(x):
        return x + 1

    def __add__(self, other):
        return type(self)(self.value + other.value) if isinstance(other, Base) else NotImplemented

    def __eq__(self, other):
        return isinstance(other, Base) and self.value == other.value

    def __lt__(self, other):
        return self.value < other.value

    def __repr__(self):
        return f"{type(self).__name__}({self.value!r})"


class Left(Base, tag="left"):
    def describe(self):
        return "left " + super().describe()


class Right(Base):
    def describe(self):
        return "right " + super().describe()


class Both(Left, Right):
    def __radd__(self, other):
        return "reflected"


both = Both.of(3)
both.double = 10
print(both.describe(), both, both.double, Both.plain(1), Left.tag, Both.tag, [c.__name__ for c in Both.__mro__])
print(both + both, Base(1) + both, 1 + both, sorted([Base(2), Base(1)]), both != Base(5), Base.made, vars(both))


class Slotted:
    __slots__ = ("x", "y")


class Dynamic:
    def __getattr__(self, name):
        return name.upper()

    def __getitem__(self, key):
        return [1, 2, 3][key]

    def __call__(self, *args):
        return args


class Typed:
    def __set_name__(self, owner, name):
        self.name = "_" + name

    def __get__(self, instance, owner):
        return getattr(instance, self.name, "unset")

    def __set__(self, instance, value):
        setattr(instance, self.name, int(value))


class Meta(type):
    def __call__(cls, *args):
        print("making", cls.__name__)
        return super().__call__(*args)


class Holder(metaclass=Meta):
    count = Typed()


class Stack(list):
    def top(self):
        return self[-1]


class Counts(dict):
    def __missing__(self, key):
        return 0


holder, slotted, stack, counts = Holder(), Slotted(), Stack([1, 2]), Counts(a=1)
holder.count = "7"
slotted.x = 1
counts["b"] += 2
print(holder.count, slotted.x, Dynamic().abc, list(Dynamic()), 2 in Dynamic(), Dynamic()(1), stack.top(), stack, counts)
for attempt in ["slotted.y", "slotted.z = 1", "Base(1) + 1", "{both}", "Base.nothing", "Slotted(1)", "(3,) + stack"]:
    try:
        exec(attempt)
    except (AttributeError, TypeError) as error:
        print(type(error).__name__, error)

wide = Right(0)
for index in range(40):
    setattr(wide, f"a{index}", index)
del wide.a3
print(wide.a39, hasattr(wide, "a3"), len(wide.__dict__))

for subject in [0, [1, 2, 3], {"k": 1, "z": 2}, both, "text", (4, 5)]:
    match subject:
        case 0 | None:
            print("nothing")
        case [1, *rest]:
            print("list", rest)
        case {"k": value, **others}:
            print("dict", value, others)
        case Base(value=value) if value > 1:
            print("object", value)
        case str(text):
            print("string", text)
        case _:
            print("other")
