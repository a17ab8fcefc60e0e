//! `_random`: the Mersenne Twister, seeded as CPython seeds it.

use dashu_int::UBig;
use dashu_int::ops::UnsignedAbs;
use minipy_vm::prelude::*;
use rand_mt::Mt;

/// Boxed, because the state is far larger than any other object.
pub struct Random(Guarded<Box<Mt>>);

class!(Random, "Random", [], natives: &[Random::NATIVES], subclassable: true);

#[natives]
impl Random {
    fn __new__(class: Subclass<Self>, _args: &[Value], _keywords: Keywords) -> Ref<Self> {
        class.make(Self(Guarded::default()))
    }

    fn seed(&self, thread: &mut Thread, seed: Option<&Value>) -> PyResult<()> {
        let bytes = match seed.and_then(Value::given) {
            Some(seed) => seed
                .as_int()
                .map_or_else(|| ops::hash(thread, seed).map(UBig::from), |int| Ok((&*int).unsigned_abs()))?
                .to_le_bytes()
                .into(),
            None => crate::posix::Posix::urandom(32)?,
        };
        let key: Vec<u32> =
            bytes.chunks(4).map(|word| word.iter().rfold(0, |number, &byte| number << 8 | u32::from(byte))).collect();
        self.0.get_mut(thread).reseed_with_key(if key.is_empty() { vec![0] } else { key });
        Ok(())
    }

    #[leaf]
    fn random(&self, thread: &mut Thread) -> f64 {
        let state = self.0.get_mut(thread);
        (u64::from(state.next_u32() >> 5) << 26 | u64::from(state.next_u32() >> 6)) as f64 / (1u64 << 53) as f64
    }

    #[leaf]
    fn getrandbits(&self, thread: &mut Thread, count: i64) -> PyResult {
        let state = self.0.get_mut(thread);
        let mut word = |done: i64| state.next_u32() >> (32 - (count - done).min(32));
        match count {
            ..=-1 => raise!(ValueError, "Cannot convert negative int"),
            1..=32 => Ok(i64::from(word(0)).into()),
            0x2_0000_0000.. => Err(Exc::MemoryError.with_args([])),
            _ => Ok(IBig::from(UBig::from_le_bytes(
                &(0..count).step_by(32).flat_map(|done| word(done).to_le_bytes()).collect::<Vec<_>>(),
            ))
            .into()),
        }
    }
}
