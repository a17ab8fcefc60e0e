import gc


class Noisy:
    def __init__(self, name):
        self.name = name

    def __del__(self):
        print("finalized", self.name)


def scoped():
    local = Noisy("local")
    return local.name


print(scoped())
ring = Noisy("ring")
ring.next = ring
del ring
print("before collection")
gc.collect()
print("after collection")

chain = None
for _ in range(300_000):
    chain = [chain]
del chain

for _ in range(300_000):
    cycle = {"padding": [0] * 10}
    cycle["self"] = cycle
print(cycle)
last = Noisy("at exit")
