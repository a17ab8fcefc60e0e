//! The time of day.

use minipy_vm::prelude::*;

use super::calendar::SECONDS_PER_DAY;

pub const MICROSECONDS_PER_SECOND: i64 = 1_000_000;
pub const MICROSECONDS_PER_DAY: i64 = SECONDS_PER_DAY * MICROSECONDS_PER_SECOND;

/// Pickles from this protocol on have `fold`, in the top bit of a field.
const FOLD_PROTOCOL: i32 = 4;
pub const FOLD_BIT: u8 = 0x80;

#[derive(Clone, Copy)]
pub struct Clock {
    pub hour: u8,
    pub minute: u8,
    pub second: u8,
    pub microsecond: u32,
    /// It is the second time that the clock shows this, having been put back.
    pub fold: bool,
}

#[inline]
fn check(name: &str, value: i32, most: i32) -> PyResult<u32> {
    if !(0..=most).contains(&value) {
        raise!(ValueError, "{name} must be in 0..{most}, not {value}");
    }
    Ok(value as u32)
}

impl Clock {
    pub const MIDNIGHT: Self = Self::from_microseconds(0);
    pub const LAST: Self = Self::from_microseconds(MICROSECONDS_PER_DAY - 1);

    #[inline]
    pub fn new([hour, minute, second, microsecond]: [i32; 4], fold: i32) -> PyResult<Self> {
        Ok(Self {
            hour: check("hour", hour, 23)? as u8,
            minute: check("minute", minute, 59)? as u8,
            second: check("second", second, 59)? as u8,
            microsecond: check("microsecond", microsecond, 999_999)?,
            fold: match fold {
                0 | 1 => fold == 1,
                _ => raise!(ValueError, "fold must be either 0 or 1, not {fold}"),
            },
        })
    }

    /// There are fewer than a day has.
    #[inline]
    pub const fn from_microseconds(microseconds: i64) -> Self {
        let seconds = (microseconds / MICROSECONDS_PER_SECOND) as u32;
        Self {
            hour: (seconds / 3600) as u8,
            minute: (seconds / 60 % 60) as u8,
            second: (seconds % 60) as u8,
            microsecond: (microseconds % MICROSECONDS_PER_SECOND) as u32,
            fold: false,
        }
    }

    pub fn from_bytes(
        [hour, minute, second, high, middle, low]: [u8; 6],
        fold: bool,
    ) -> PyResult<Self> {
        let microsecond = i32::from_be_bytes([0, high, middle, low]);
        Self::new(
            [hour.into(), minute.into(), second.into(), microsecond],
            fold.into(),
        )
    }

    /// Without `fold`.
    pub fn to_bytes(self) -> [u8; 6] {
        let [_, high, middle, low] = self.microsecond.to_be_bytes();
        [self.hour, self.minute, self.second, high, middle, low]
    }

    pub fn fold_bit(self, protocol: i32) -> u8 {
        if self.fold && protocol >= FOLD_PROTOCOL {
            FOLD_BIT
        } else {
            0
        }
    }

    pub fn fields(self) -> [i32; 4] {
        [
            self.hour.into(),
            self.minute.into(),
            self.second.into(),
            self.microsecond as i32,
        ]
    }

    /// Since midnight.
    #[inline]
    pub fn seconds(self) -> i64 {
        3600 * i64::from(self.hour) + 60 * i64::from(self.minute) + i64::from(self.second)
    }

    /// Since midnight.
    #[inline]
    pub fn microseconds(self) -> i64 {
        self.seconds() * MICROSECONDS_PER_SECOND + i64::from(self.microsecond)
    }

    /// With the fields that are given replaced.
    pub fn with(self, changes: [Option<i32>; 4], fold: Option<i32>) -> PyResult<Self> {
        let fields = self.fields();
        let fields = std::array::from_fn(|index| changes[index].unwrap_or(fields[index]));
        Self::new(fields, fold.unwrap_or(self.fold.into()))
    }
}
