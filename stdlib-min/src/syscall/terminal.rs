//! A terminal's attributes, in the C library's form, which is the one that Python shows.

use rustix::io::Result;

use super::{Fd, checked};

pub fn attributes(fd: Fd) -> Result<libc::termios> {
    // SAFETY: all zeros is a valid `termios`, and the call only fills it in.
    unsafe {
        let mut attributes = std::mem::zeroed();
        checked(libc::tcgetattr(fd.0, &mut attributes))?;
        Ok(attributes)
    }
}

pub fn set_attributes(fd: Fd, when: i32, attributes: &libc::termios) -> Result<()> {
    // SAFETY: the call only reads the attributes.
    checked(unsafe { libc::tcsetattr(fd.0, when, attributes) }).map(drop)
}

/// The codes of the speeds of input and output.
pub fn speeds(attributes: &libc::termios) -> (u32, u32) {
    // SAFETY: the calls only read the attributes.
    unsafe { (libc::cfgetispeed(attributes), libc::cfgetospeed(attributes)) }
}

pub fn set_speeds(attributes: &mut libc::termios, input: u32, output: u32) -> Result<()> {
    // SAFETY: the calls change only the attributes.
    unsafe {
        checked(libc::cfsetispeed(attributes, input))?;
        checked(libc::cfsetospeed(attributes, output))?;
    }
    Ok(())
}
