//! `syslog`: writing to the system's log.

use std::ffi::CString;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};

use minipy_vm::prelude::*;
use minipy_vm::{FromArg, import};

use crate::support::c_types::CText;
use crate::support::constants::constants;
use crate::syscall::system_log;

static IS_OPEN: AtomicBool = AtomicBool::new(false);

pub fn module() -> Namespace {
    Namespace::new("syslog")
        .functions(SystemLog::NATIVES)
        .values(constants! {
            LOG_EMERG LOG_ALERT LOG_CRIT LOG_ERR LOG_WARNING LOG_NOTICE LOG_INFO LOG_DEBUG
            LOG_PID LOG_CONS LOG_NDELAY LOG_ODELAY LOG_NOWAIT LOG_PERROR
            LOG_KERN LOG_USER LOG_MAIL LOG_DAEMON LOG_AUTH LOG_LPR LOG_SYSLOG LOG_CRON LOG_UUCP LOG_NEWS
            LOG_AUTHPRIV LOG_FTP
            LOG_LOCAL0 LOG_LOCAL1 LOG_LOCAL2 LOG_LOCAL3 LOG_LOCAL4 LOG_LOCAL5 LOG_LOCAL6 LOG_LOCAL7
        })
}

/// The last part of `sys.argv[0]`.
fn script_name(thread: &Thread) -> Option<CString> {
    let arguments = import::sys_attribute(thread, intern!("argv"))?.to_ref::<List>()?;
    let script = arguments.items(thread).first()?.to_ref::<Str>()?;
    let name = script.utf8().ok()?.rsplit('/').next()?;
    CString::new(name).ok().filter(|name| !name.is_empty())
}

struct SystemLog;

#[natives]
impl SystemLog {
    /// Set the name, the options and the facility of the messages to come.
    #[named]
    fn openlog(
        thread: &Thread,
        ident: Option<CText>,
        logoption: Option<i32>,
        facility: Option<i32>,
    ) {
        let name = ident.map(|name| CString::from(&*name));
        system_log::open(
            name.or_else(|| script_name(thread)),
            logoption.unwrap_or(0),
            facility.unwrap_or(libc::LOG_USER),
        );
        IS_OPEN.store(true, Relaxed);
    }

    /// Log a message, which may follow its priority.
    fn syslog(thread: &mut Thread, args: &[Value]) -> PyResult<()> {
        let (priority, message) = match args {
            [message] => (libc::LOG_INFO, message),
            [priority, message] => (i32::from_arg(thread, priority, "syslog")?, message),
            _ => raise!(TypeError, "syslog.syslog requires 1 to 2 arguments"),
        };
        let message = CText::from_arg(thread, message, "syslog")?;

        if !IS_OPEN.load(Relaxed) {
            Self::openlog(thread, None, None, None);
        }
        thread.blocking(|| system_log::write(priority, &message));
        Ok(())
    }

    /// Forget what openlog has set.
    fn closelog() {
        system_log::close();
        IS_OPEN.store(false, Relaxed);
    }

    /// Set which priorities are logged, and return which were.
    fn setlogmask(maskpri: i32) -> i32 {
        system_log::set_mask(maskpri)
    }

    /// Return the mask of one priority.
    #[name = "LOG_MASK"]
    fn mask_of(pri: i32) -> i64 {
        1i64.unbounded_shl(pri.cast_unsigned())
    }

    /// Return the mask of a priority and all more urgent ones.
    #[name = "LOG_UPTO"]
    fn mask_up_to(pri: i32) -> i64 {
        Self::mask_of(pri.saturating_add(1)).wrapping_sub(1)
    }
}
