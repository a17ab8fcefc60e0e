//! `zlib.error`.

use minipy_vm::prelude::*;

use super::ffi::Failure;

derived_class!(pub error_class, "zlib.error", Exc::Exception.class());

impl Failure {
    pub fn of(code: i32) -> Self {
        Self {
            code,
            message: None,
        }
    }

    /// `action` is as in "while flushing".
    pub fn during(self, action: &str) -> PyErr {
        let code = self.code;
        let reason = match (self.message.as_deref(), code) {
            (_, libz_sys::Z_MEM_ERROR) => {
                return Exc::MemoryError.error(format!("Out of memory while {action}"));
            }
            (Some(message), _) => message,
            (None, libz_sys::Z_BUF_ERROR) => "incomplete or truncated stream",
            (None, libz_sys::Z_STREAM_ERROR) => "inconsistent stream state",
            (None, libz_sys::Z_DATA_ERROR) => "invalid input data",
            (None, _) => return PyErr::of(error_class(), format!("Error {code} while {action}")),
        };
        PyErr::of(
            error_class(),
            format!("Error {code} while {action}: {reason}"),
        )
    }

    /// As `during`, but what zlib takes for misuse is a `ValueError` with this complaint.
    pub fn or_misuse(self, action: &str, complaint: &str) -> PyErr {
        if self.code == libz_sys::Z_STREAM_ERROR {
            return Exc::ValueError.error(complaint);
        }
        self.during(action)
    }
}

/// For the use of a stream that has been flushed for the last time.
pub fn finished(action: &str) -> PyErr {
    Failure::of(libz_sys::Z_STREAM_ERROR).during(action)
}
