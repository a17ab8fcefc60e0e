import inspect


class Registry(dict):
    def lookup(self, key): ...
for n, o in [("len", len), ("dict.pop", dict.pop), ("int.__add__", int.__add__), ("(1).__add__", (1).__add__), ("[].pop", [].pop)]:
    print(n, inspect.isbuiltin(o), inspect.ismethoddescriptor(o), inspect.ismethodwrapper(o))
print([(a.name, a.kind) for a in inspect.classify_class_attrs(Registry) if a.name in ("pop", "lookup", "__len__")])
