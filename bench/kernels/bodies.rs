//! Moves bodies under their gravity, in small steps.

use std::hint::black_box;

const COUNT: u32 = 8;
const STEPS: usize = 300_000;
const DT: f64 = 0.001;

struct Body {
    position: [f64; 3],
    velocity: [f64; 3],
    mass: f64,
}

impl Body {
    fn new(n: u32) -> Self {
        Self {
            position: [n, n * n % 5, n * 3 % 7].map(f64::from),
            velocity: [0.0, f64::from(n) / 8.0, 0.0],
            mass: 1.0 + f64::from(n),
        }
    }
}

fn step(bodies: &mut [Body]) {
    let mut rest = &mut *bodies;
    while let Some((a, later)) = rest.split_first_mut() {
        for b in &mut *later {
            let [dx, dy, dz] = [0, 1, 2].map(|axis| a.position[axis] - b.position[axis]);
            let square = dx * dx + dy * dy + dz * dz + 0.01;
            let pull = DT / (square * square.sqrt());
            for (axis, distance) in [dx, dy, dz].into_iter().enumerate() {
                a.velocity[axis] -= distance * b.mass * pull;
                b.velocity[axis] += distance * a.mass * pull;
            }
        }
        rest = later;
    }
    for body in bodies {
        for (position, velocity) in body.position.iter_mut().zip(body.velocity) {
            *position += DT * velocity;
        }
    }
}

pub fn run() -> String {
    let mut bodies: Vec<_> = (0..black_box(COUNT)).map(Body::new).collect();
    for _ in 0..STEPS {
        step(&mut bodies);
    }
    format!("{:.6}", bodies[0].position[0])
}
