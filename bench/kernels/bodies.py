"""Moves bodies under their gravity, in small steps."""

from math import sqrt

COUNT = 8
STEPS = 300_000
DT = 0.001


class Body:
    def __init__(self, n: int) -> None:
        self.x, self.y, self.z = float(n), float(n * n % 5), float(n * 3 % 7)
        self.vx, self.vy, self.vz = 0.0, n / 8, 0.0
        self.mass = 1.0 + n


def step(bodies: list[Body]) -> None:
    for i in range(len(bodies)):
        a = bodies[i]
        for j in range(i + 1, len(bodies)):
            b = bodies[j]
            dx, dy, dz = a.x - b.x, a.y - b.y, a.z - b.z
            square = dx * dx + dy * dy + dz * dz + 0.01
            pull = DT / (square * sqrt(square))
            a.vx -= dx * b.mass * pull
            a.vy -= dy * b.mass * pull
            a.vz -= dz * b.mass * pull
            b.vx += dx * a.mass * pull
            b.vy += dy * a.mass * pull
            b.vz += dz * a.mass * pull
    for body in bodies:
        body.x += DT * body.vx
        body.y += DT * body.vy
        body.z += DT * body.vz


def main() -> None:
    bodies = [Body(n) for n in range(COUNT)]
    for _ in range(STEPS):
        step(bodies)
    print(f"{bodies[0].x:.6f}")


main()
