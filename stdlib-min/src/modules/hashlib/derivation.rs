//! Making keys from passwords.

use minipy_vm::heap::ensure_room;
use minipy_vm::prelude::*;

use super::algorithms::{Algorithm, unsupported};
use crate::support::c_types::Unsigned;

const LARGEST: i64 = i32::MAX as i64;
/// What OpenSSL allows scrypt when it is told no limit.
const USUAL_MEMORY: i64 = 32 << 20;
const SCRYPT_BLOCK: u128 = 128;

fn positive(number: i64, what: &str) -> PyResult<u32> {
    match number {
        ..1 => raise!(ValueError, "{what} must be greater than 0."),
        1..=LARGEST => Ok(number as u32),
        _ => raise!(OverflowError, "{what} is too great."),
    }
}

pub struct Derivation;

#[natives]
impl Derivation {
    /// Derive a key with PBKDF2. It is as long as the algorithm's digest, unless `dklen` is given.
    #[named]
    fn pbkdf2_hmac(
        thread: &mut Thread,
        hash_name: &str,
        password: Data,
        salt: Data,
        iterations: i64,
        dklen: Maybe<i64>,
    ) -> PyResult<Vec<u8>> {
        let algorithm = Algorithm::named(hash_name)?;
        let derive = algorithm
            .keyed
            .ok_or_else(|| unsupported(hash_name))?
            .derive;
        let rounds = positive(iterations, "iteration value")?;
        let length = positive(dklen.unwrap_or(algorithm.digest_size as i64), "key length")?;

        let mut key = zeroed(length as usize)?;
        let (password, salt) = (&password[..], &salt[..]);
        thread.blocking(|| derive(password, salt, rounds, &mut key));
        Ok(key)
    }

    /// Derive a key with scrypt, whose cost is `n`, block size `r` and parallelism `p`.
    #[expect(clippy::too_many_arguments, reason = "they are Python's")]
    #[defaults = "maxmem=0, dklen=64"]
    fn scrypt(
        thread: &mut Thread,
        #[named] password: Data,
        #[keyword] salt: Data,
        #[keyword] n: Unsigned<u64>,
        #[keyword] r: Unsigned<u32>,
        #[keyword] p: Unsigned<u32>,
        #[keyword] maxmem: Option<i64>,
        #[keyword] dklen: Option<i64>,
    ) -> PyResult<Vec<u8>> {
        if n.0 < 2 || !n.0.is_power_of_two() {
            raise!(ValueError, "n must be a power of 2.");
        }
        let allowed = match maxmem.unwrap_or(0) {
            0 => USUAL_MEMORY,
            allowed @ 1..=LARGEST => allowed,
            _ => raise!(
                ValueError,
                "maxmem must be positive and smaller than {LARGEST}"
            ),
        };
        let length @ 1..=LARGEST = dklen.unwrap_or(64) else {
            raise!(
                ValueError,
                "dklen must be greater than 0 and smaller than {LARGEST}"
            );
        };

        let needed = SCRYPT_BLOCK * u128::from(r.0) * (u128::from(n.0) + u128::from(p.0) + 2);
        let costs =
            scrypt::Params::new(n.0.ilog2() as u8, r.0, p.0, scrypt::Params::RECOMMENDED_LEN);
        let (Ok(costs), true) = (costs, needed <= allowed as u128) else {
            raise!(
                ValueError,
                "Invalid parameter combination for n, r, p, maxmem."
            );
        };
        ensure_room(needed as usize)?;

        let mut key = zeroed(length as usize)?;
        let (password, salt) = (&password[..], &salt[..]);
        let outcome = thread.blocking(|| scrypt::scrypt(password, salt, &costs, &mut key));
        outcome.expect("the length has been checked");
        Ok(key)
    }
}
