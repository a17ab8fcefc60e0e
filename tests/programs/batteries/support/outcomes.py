def show(label, call, *args, **keywords):
    """Prints what a call returns or raises."""
    try:
        outcome = call(*args, **keywords)
    except Exception as error:
        outcome = f"{type(error).__name__}: {error}"
    print(f"{label}: {outcome!r}")
