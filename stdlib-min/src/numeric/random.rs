//! `_random`: the Mersenne Twister. It is written out because programs can see and set its state.

use dashu_int::UBig;
use dashu_int::ops::UnsignedAbs;
use minipy_vm::prelude::*;

pub fn module() -> Namespace {
    Namespace::new("_random").classes([Random::class()])
}

const N: usize = 624;

struct Twister {
    words: Box<[u32; N]>,
    next: usize,
}

struct Random(Guarded<Twister>);

class!(Random, "_random.Random", [], natives: &[Random::NATIVES], subclassable: true);

impl Twister {
    fn seeded(key: &[u32]) -> Self {
        let (mut words, spread) = (Box::new([19_650_218u32; N]), |word: u32, factor: u32| {
            (word ^ word >> 30).wrapping_mul(factor)
        });
        (1..N).for_each(|at| {
            words[at] = spread(words[at - 1], 1_812_433_253).wrapping_add(at as u32)
        });
        let (mut places, keys) = (
            (1..N).cycle(),
            (0..)
                .zip(key)
                .map(|(index, word)| word.wrapping_add(index))
                .collect::<Vec<_>>(),
        );
        let mut mix = |at: usize, factor, addend: u32| {
            words[at] = (words[at] ^ spread(words[at - 1], factor)).wrapping_add(addend);
            if at == N - 1 {
                words[0] = words[at];
            }
        };
        keys.iter()
            .cycle()
            .take(N.max(key.len()))
            .zip(&mut places)
            .for_each(|(&addend, at)| mix(at, 1_664_525, addend));
        places
            .take(N - 1)
            .for_each(|at| mix(at, 1_566_083_941, (at as u32).wrapping_neg()));
        words[0] = 1 << 31;
        Self { words, next: N }
    }

    #[cold]
    fn twist(&mut self) {
        for at in 0..N {
            let joined = self.words[at] & 1 << 31 | self.words[(at + 1) % N] & !(1 << 31);
            self.words[at] =
                self.words[(at + 397) % N] ^ joined >> 1 ^ ((joined & 1) * 0x9908_B0DF);
        }
        self.next = 0;
    }

    #[inline]
    fn word(&mut self) -> u32 {
        if self.next >= N {
            self.twist();
        }
        let mut word = self.words[self.next];
        self.next += 1;
        word ^= word >> 11;
        word ^= word << 7 & 0x9D2C_5680;
        word ^= word << 15 & 0xEFC6_0000;
        word ^ word >> 18
    }
}

#[natives]
impl Random {
    fn __new__(class: Subclass<Self>, _args: &[Value], _keywords: Keywords) -> Ref<Self> {
        class.make(Self(Guarded::new(Twister::seeded(&[0]))))
    }
    fn __init__(&self, thread: &mut Thread, seed: Maybe<&Value>) -> PyResult<()> {
        self.seed(thread, seed)
    }

    fn seed(&self, thread: &mut Thread, seed: Maybe<&Value>) -> PyResult<()> {
        let bytes = match seed {
            Some(seed) => seed
                .as_int()
                .map_or_else(
                    || protocol::hash(thread, seed).map(UBig::from),
                    |int| Ok((&*int).unsigned_abs()),
                )?
                .to_le_bytes()
                .into(),
            None => crate::system::posix::Process::urandom(thread, 32)?,
        };
        let key: Vec<u32> = bytes
            .chunks(4)
            .map(|word| {
                word.iter()
                    .rfold(0, |number, &byte| number << 8 | u32::from(byte))
            })
            .collect();
        *self.0.get_mut(thread) = Twister::seeded(if key.is_empty() { &[0] } else { &key });
        Ok(())
    }

    #[leaf]
    fn random(&self, thread: &mut Thread) -> f64 {
        let state = self.0.get_mut(thread);
        (u64::from(state.word() >> 5) << 26 | u64::from(state.word() >> 6)) as f64
            / (1u64 << 53) as f64
    }

    #[leaf]
    fn getrandbits(&self, thread: &mut Thread, count: i64) -> PyResult {
        let state = self.0.get_mut(thread);
        let mut word = |done: i64| state.word() >> (32 - (count - done).min(32));
        match count {
            ..=-1 => raise!(ValueError, "Cannot convert negative int"),
            1..=32 => Ok(word(0).into()),
            0x2_0000_0000.. => Err(Exc::MemoryError.with_args([])),
            _ => Ok(IBig::from(UBig::from_le_bytes(
                &(0..count)
                    .step_by(32)
                    .flat_map(|done| word(done).to_le_bytes())
                    .collect::<Vec<_>>(),
            ))
            .into()),
        }
    }

    fn getstate(&self, thread: &Thread) -> Ref<Tuple> {
        let state = self.0.get(thread);
        Tuple::new(
            state
                .words
                .iter()
                .map(|&word| word.into())
                .chain([state.next.into()])
                .collect::<Vec<_>>(),
        )
    }

    fn setstate(&self, thread: &mut Thread, state: &Tuple) -> PyResult<()> {
        let numbers = state.iter().map(|number| {
            u32::try_from(protocol::index(thread, number)?)
                .map_err(|_| Exc::OverflowError.error("state word out of range"))
        });
        match numbers.collect::<PyResult<Vec<_>>>()?.split_first_chunk() {
            Some((words, &[next])) if next as usize <= N => {
                *self.0.get_mut(thread) = Twister {
                    words: Box::new(*words),
                    next: next as usize,
                }
            }
            _ => raise!(ValueError, "state vector is the wrong size or invalid"),
        }
        Ok(())
    }
}
