import time


def define(sides):
    class Shape:
        def area(self):
            return sides * sides

    return Shape


SHAPES = [define(sides)() for sides in range(9)] * 10_000


def total_area(shapes):
    total = 0
    for shape in shapes:
        total += shape.area()  # many_classes: 9 classes reach this call
    return total


while time.process_time() < 0.5:
    total_area(SHAPES)
