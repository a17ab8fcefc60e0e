//! Dates and time zones, as the C library has them.
//!
//! These functions read the environment, so they are called under the global lock.

use std::ffi::{CStr, CString};

use rustix::io::Result;

use super::{copy_string, last_error};

/// A `struct tm` that owns the name of its zone.
#[derive(Clone, Default)]
pub struct Date {
    pub years_since_1900: i32,
    /// January is 0.
    pub month: i32,
    pub day: i32,
    pub hour: i32,
    pub minute: i32,
    pub second: i32,
    /// Sunday is 0.
    pub weekday: i32,
    /// The first of January is 0.
    pub day_of_year: i32,
    /// Negative if it is not known.
    pub is_summer_time: i32,
    pub seconds_east: i64,
    pub zone: Option<CString>,
}

#[derive(Clone, Copy)]
pub enum Zone {
    Universal,
    Local,
}

impl Date {
    pub fn at(seconds: i64, zone: Zone) -> Result<Self> {
        let convert = match zone {
            Zone::Universal => libc::gmtime_r,
            Zone::Local => libc::localtime_r,
        };
        let mut fields = Self::default().fields();
        // SAFETY: the call reads the seconds and fills in the fields.
        if unsafe { convert(&seconds, &mut fields) }.is_null() {
            return Err(last_error());
        }

        // SAFETY: the call has pointed it at a string.
        let name = unsafe { copy_string(fields.tm_zone) };
        Ok(Self {
            years_since_1900: fields.tm_year,
            month: fields.tm_mon,
            day: fields.tm_mday,
            hour: fields.tm_hour,
            minute: fields.tm_min,
            second: fields.tm_sec,
            weekday: fields.tm_wday,
            day_of_year: fields.tm_yday,
            is_summer_time: fields.tm_isdst,
            seconds_east: fields.tm_gmtoff,
            zone: name.and_then(|name| CString::new(name).ok()),
        })
    }

    /// Its zone points into `self`.
    fn fields(&self) -> libc::tm {
        libc::tm {
            tm_year: self.years_since_1900,
            tm_mon: self.month,
            tm_mday: self.day,
            tm_hour: self.hour,
            tm_min: self.minute,
            tm_sec: self.second,
            tm_wday: self.weekday,
            tm_yday: self.day_of_year,
            tm_isdst: self.is_summer_time,
            tm_gmtoff: self.seconds_east,
            tm_zone: self.zone.as_deref().map_or(std::ptr::null(), CStr::as_ptr),
        }
    }

    /// The seconds since the epoch, taking this for a local time.
    pub fn local_seconds(&self) -> Option<i64> {
        // -1 is a valid result too, so success shows only in the weekday being filled in.
        const UNSET: i32 = -1;
        let mut fields = libc::tm {
            tm_wday: UNSET,
            ..self.fields()
        };
        // SAFETY: the call reads and normalizes the fields.
        let seconds = unsafe { libc::mktime(&mut fields) };
        (fields.tm_wday != UNSET).then_some(seconds)
    }

    pub fn format(&self, format: &CStr) -> Vec<u8> {
        // The C library indexes tables of names with these.
        let fields = libc::tm {
            tm_mon: self.month.clamp(0, 11),
            tm_wday: self.weekday.clamp(0, 6),
            ..self.fields()
        };
        // An empty result may only mean that there was too little room.
        let most_room = 256 * format.count_bytes();
        let mut text = vec![0; 1024];
        loop {
            // SAFETY: the buffer has this length, the format ends with a zero, and the fields are valid.
            let length = unsafe {
                libc::strftime(
                    text.as_mut_ptr().cast(),
                    text.len(),
                    format.as_ptr(),
                    &fields,
                )
            };
            if length > 0 || text.len() >= most_room {
                text.truncate(length);
                return text;
            }
            text.resize(2 * text.len(), 0);
        }
    }
}

unsafe extern "C" {
    /// Reads the local zone anew from `TZ`.
    pub safe fn tzset();
}
