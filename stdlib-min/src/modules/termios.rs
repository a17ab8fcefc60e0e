//! `termios`: the settings of terminals.

use minipy_vm::prelude::*;
use rustix::io::Result;

use crate::support::c_types::FileLike;
use crate::support::constants::constants;
use crate::support::module_error;
use crate::support::sequences::is_sequence;
use crate::syscall::{self, numeric, terminal};

derived_class!(error_class, "termios.error", Exc::Exception.class());

pub fn module() -> Namespace {
    Namespace::new("termios")
        .functions(Termios::NATIVES)
        .classes([error_class()])
        .values(numbers())
}

/// Makes a call, and raises its error as a `termios.error`.
fn call<T>(thread: &mut Thread, attempt: impl FnMut() -> Result<T> + Send) -> PyResult<T> {
    let outcome = syscall::try_call(thread, attempt)?;
    outcome.map_err(|error| module_error::from_errno(thread, error_class(), error))
}

/// The items of a list of this length.
fn list_of<const N: usize>(thread: &Thread, value: &Value) -> Option<[Value; N]> {
    value
        .downcast::<List>()?
        .items(thread)
        .to_vec()
        .try_into()
        .ok()
}

fn control_character(thread: &mut Thread, value: &Value) -> PyResult<u8> {
    if value.as_int().is_some() {
        return Ok(protocol::index(thread, value)? as u8);
    }
    if value.downcast::<Bytes>().is_some()
        && let [byte] = *as_bytes(thread, value)?
    {
        return Ok(byte);
    }
    raise!(
        TypeError,
        "tcsetattr: elements of attributes must be characters or integers"
    )
}

struct Termios;

#[natives]
impl Termios {
    /// Return a terminal's settings, as the list [iflag, oflag, cflag, lflag, ispeed, ospeed, cc].
    fn tcgetattr(thread: &mut Thread, fd: FileLike) -> PyResult<Vec<Value>> {
        let settings = call(thread, || terminal::attributes(fd.0))?;
        let (input_speed, output_speed) = terminal::speeds(&settings);

        let mut characters: Vec<Value> = settings.c_cc.chunks(1).map(Value::from).collect();
        // Where input is not read by lines, these two are a count and a time.
        if settings.c_lflag & libc::ICANON == 0 {
            for index in [libc::VMIN, libc::VTIME] {
                characters[index] = u16::from(settings.c_cc[index]).into();
            }
        }
        Ok(vec![
            settings.c_iflag.into(),
            settings.c_oflag.into(),
            settings.c_cflag.into(),
            settings.c_lflag.into(),
            input_speed.into(),
            output_speed.into(),
            characters.into(),
        ])
    }

    /// Change a terminal's settings to a list like that of tcgetattr, now or once output has drained.
    fn tcsetattr(thread: &mut Thread, fd: FileLike, when: i32, attributes: &Value) -> PyResult<()> {
        let Some(
            [
                input,
                output,
                control,
                local,
                input_speed,
                output_speed,
                characters,
            ],
        ) = list_of(thread, attributes)
        else {
            raise!(TypeError, "tcsetattr, arg 3: must be 7 element list");
        };
        // The list leaves out some fields, which stay as they are.
        let mut settings = call(thread, || terminal::attributes(fd.0))?;
        settings.c_iflag = protocol::index(thread, &input)? as u32;
        settings.c_oflag = protocol::index(thread, &output)? as u32;
        settings.c_cflag = protocol::index(thread, &control)? as u32;
        settings.c_lflag = protocol::index(thread, &local)? as u32;
        let input_speed = protocol::index(thread, &input_speed)? as u32;
        let output_speed = protocol::index(thread, &output_speed)? as u32;

        let Some(characters) = list_of::<{ libc::NCCS }>(thread, &characters) else {
            raise!(
                TypeError,
                "tcsetattr: attributes[6] must be {} element list",
                libc::NCCS
            );
        };
        for (setting, character) in settings.c_cc.iter_mut().zip(&characters) {
            *setting = control_character(thread, character)?;
        }

        call(thread, || {
            terminal::set_speeds(&mut settings, input_speed, output_speed)?;
            terminal::set_attributes(fd.0, when, &settings)
        })
    }

    /// Return the rows and columns of a terminal.
    fn tcgetwinsize(thread: &mut Thread, fd: FileLike) -> PyResult<(u16, u16)> {
        let size = call(thread, || rustix::termios::tcgetwinsize(fd.0))?;
        Ok((size.ws_row, size.ws_col))
    }

    /// Set the rows and columns of a terminal.
    fn tcsetwinsize(thread: &mut Thread, fd: FileLike, winsize: &Value) -> PyResult<()> {
        if !is_sequence(thread, winsize) || protocol::length(thread, winsize)? != 2 {
            raise!(
                TypeError,
                "tcsetwinsize, arg 2: must be a two-item sequence"
            );
        }
        let mut dimension = |index: usize| -> PyResult<u16> {
            let item = protocol::get_item(thread, winsize, &index.into())?;
            let number = protocol::index(thread, &item)?;
            number
                .try_into()
                .map_err(|_| Exc::OverflowError.error("winsize value(s) out of range."))
        };
        let rows = dimension(0)?;
        let columns = dimension(1)?;

        call(thread, || {
            let mut size = rustix::termios::tcgetwinsize(fd.0)?;
            size.ws_row = rows;
            size.ws_col = columns;
            rustix::termios::tcsetwinsize(fd.0, size)
        })
    }

    /// Wait until all output to a terminal has been sent.
    fn tcdrain(thread: &mut Thread, fd: FileLike) -> PyResult<()> {
        call(thread, || rustix::termios::tcdrain(fd.0))
    }

    /// Suspend or resume a terminal's input or output.
    fn tcflow(thread: &mut Thread, fd: FileLike, action: i32) -> PyResult<()> {
        call(thread, || numeric::tcflow(fd.0.0, action).map(drop))
    }

    /// Discard what is waiting in a terminal's input, output or both.
    fn tcflush(thread: &mut Thread, fd: FileLike, queue: i32) -> PyResult<()> {
        call(thread, || numeric::tcflush(fd.0.0, queue).map(drop))
    }

    /// Send a break to a terminal.
    fn tcsendbreak(thread: &mut Thread, fd: FileLike, duration: i32) -> PyResult<()> {
        call(thread, || numeric::tcsendbreak(fd.0.0, duration).map(drop))
    }
}

fn numbers() -> impl Iterator<Item = (&'static str, i64)> {
    constants! {
        B0 B1000000 B110 B115200 B1152000 B1200 B134 B150 B1500000 B1800 B19200 B200 B2000000
        B230400 B2400 B2500000 B300 B3000000 B3500000 B38400 B4000000 B460800 B4800 B50 B500000
        B57600 B576000 B600 B75 B921600 B9600 BRKINT BS0 BS1 BSDLY CBAUD CBAUDEX CDSUSP = 25
        CEOF = 4 CEOL = 0 CEOT = 4 CERASE = 127 CFLUSH = 15 CIBAUD CINTR = 3 CKILL = 21 CLNEXT = 22
        CLOCAL CQUIT = 28 CR0 CR1 CR2 CR3 CRDLY CREAD CRPRNT = 18 CRTSCTS CS5 CS6 CS7 CS8 CSIZE
        CSTART = 17 CSTOP = 19 CSTOPB CSUSP = 26 CWERASE = 23 ECHO ECHOCTL ECHOE ECHOK ECHOKE ECHONL
        ECHOPRT EXTA EXTB EXTPROC FF0 FF1 FFDLY FIOASYNC FIOCLEX FIONBIO FIONCLEX FIONREAD FLUSHO
        HUPCL ICANON ICRNL IEXTEN IGNBRK IGNCR IGNPAR IMAXBEL INLCR INPCK IOCSIZE_MASK = 0x3fff0000
        IOCSIZE_SHIFT = 16 ISIG ISTRIP IUCLC IUTF8 IXANY IXOFF IXON NCC = 8 NCCS NL0 NL1 NLDLY
        NOFLSH N_MOUSE = 2 N_PPP = 3 N_SLIP = 1 N_STRIP = 4 N_TTY = 0 OCRNL OFDEL OFILL OLCUC ONLCR
        ONLRET ONOCR OPOST PARENB PARMRK PARODD PENDIN TAB0 TAB1 TAB2 TAB3 TABDLY TCFLSH TCGETA
        TCGETS TCIFLUSH TCIOFF TCIOFLUSH TCION TCOFLUSH TCOOFF TCOON TCSADRAIN TCSAFLUSH TCSANOW
        TCSBRK TCSBRKP TCSETA TCSETAF TCSETAW TCSETS TCSETSF TCSETSW TCXONC TIOCCONS TIOCEXCL
        TIOCGETD TIOCGICOUNT TIOCGLCKTRMIOS TIOCGPGRP TIOCGSERIAL TIOCGSOFTCAR TIOCGWINSZ TIOCINQ
        TIOCLINUX TIOCMBIC TIOCMBIS TIOCMGET TIOCMIWAIT TIOCMSET TIOCM_CAR TIOCM_CD TIOCM_CTS
        TIOCM_DSR TIOCM_DTR TIOCM_LE TIOCM_RI TIOCM_RNG TIOCM_RTS TIOCM_SR TIOCM_ST TIOCNOTTY
        TIOCNXCL TIOCOUTQ TIOCPKT TIOCPKT_DATA = 0 TIOCPKT_DOSTOP = 32 TIOCPKT_FLUSHREAD = 1
        TIOCPKT_FLUSHWRITE = 2 TIOCPKT_NOSTOP = 16 TIOCPKT_START = 8 TIOCPKT_STOP = 4 TIOCSCTTY
        TIOCSERCONFIG TIOCSERGETLSR TIOCSERGETMULTI TIOCSERGSTRUCT TIOCSERGWILD TIOCSERSETMULTI
        TIOCSERSWILD TIOCSER_TEMT = 1 TIOCSETD TIOCSLCKTRMIOS TIOCSPGRP TIOCSSERIAL TIOCSSOFTCAR
        TIOCSTI TIOCSWINSZ TOSTOP VDISCARD VEOF VEOL VEOL2 VERASE VINTR VKILL VLNEXT VMIN VQUIT
        VREPRINT VSTART VSTOP VSUSP VSWTC VSWTCH = 7 VT0 VT1 VTDLY VTIME VWERASE XCASE XTABS
        _POSIX_VDISABLE
    }
}
