"""Short-lived objects, made by overloaded operators."""

import math


class Vector:
    def __init__(self, x: float, y: float) -> None:
        self.x = x
        self.y = y

    def __add__(self, other: "Vector") -> "Vector":
        return Vector(self.x + other.x, self.y + other.y)

    def __mul__(self, factor: float) -> "Vector":
        return Vector(self.x * factor, self.y * factor)

    @property
    def length(self) -> float:
        return math.sqrt(self.x * self.x + self.y * self.y)


class Particle:
    def __init__(self, radius: float) -> None:
        self.position = Vector(radius, 0.0)
        self.velocity = Vector(0.0, radius**-0.5)

    def advance(self, interval: float) -> None:
        distance = self.position.length
        self.velocity += self.position * (-interval / (distance * distance * distance))
        self.position += self.velocity * interval


def main() -> None:
    particles = [Particle(1 + index / 10) for index in range(50)]
    for _ in range(10_000):
        for particle in particles:
            particle.advance(0.001)
    print(f"{sum(particle.position.x for particle in particles):.9f}")


main()
