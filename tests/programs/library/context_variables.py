"""`contextvars`, against a model of dicts that are copied whole."""

import contextvars
import gc
import random
import re
import weakref


def show(action):
    try:
        print(action())
    except Exception as error:
        print(type(error).__name__, re.sub("0x[0-9a-f]+", "", str(error)))


random.seed(1)
variables = [contextvars.ContextVar(f"v{number}") for number in range(1100)]
pairs = [(contextvars.Context(), {}, [])]
for turn in range(4000):
    context, model, undoings = random.choice(pairs)
    variable = random.choice(variables[:: random.choice([1, 32, 1024])])
    chance = random.random()
    if chance < 0.002:
        pairs.append((context.copy(), dict(model), []))
    elif chance < 0.3 and undoings:
        token = undoings.pop()
        context.run(token.var.reset, token)
        model[token.var] = token.old_value
        if token.old_value is token.MISSING:
            del model[token.var]
    else:
        undoings.append(context.run(variable.set, turn))
        model[variable] = turn
print([len(context) for context, _, _ in pairs], all(dict(context) == model for context, model, _ in pairs))

first, second = variables[:2]
show(first.get)
with first.set(1) as token:
    show(lambda: (first.get(), second.get(2), first in contextvars.copy_context()))
    show(lambda: second.reset(token))
    show(lambda: contextvars.Context().run(first.reset, token))
show(lambda: first.reset(token))
context = contextvars.Context()
show(lambda: context.run(context.run, int))
show(lambda: context["v0"])


class Holder:
    pass


holder = Holder()
holder.context = context
context.run(first.set, holder)
reference = weakref.ref(holder)
holder = context = None
gc.collect()
print(reference())
