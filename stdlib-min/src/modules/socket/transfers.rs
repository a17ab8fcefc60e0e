//! The methods that send and receive.

use minipy_vm::FromArg;
use minipy_vm::prelude::*;
use minipy_vm::runtime::signals;
use rustix::buffer::spare_capacity;
use rustix::event::PollFlags;
use rustix::net::{self, RecvFlags, SendFlags};

use super::object::{Socket, timed_out};
use super::{addresses, ancillary};
use crate::support::sequences::convert_each;
use crate::syscall::network::{self, Address};
use crate::syscall::{self, Readable, Room, Writable};

fn send_flags(flags: Option<i32>) -> SendFlags {
    SendFlags::from_bits_retain(flags.unwrap_or(0) as u32)
}

fn receive_flags(flags: Option<i32>) -> RecvFlags {
    RecvFlags::from_bits_retain(flags.unwrap_or(0) as u32)
}

fn size_for(function: &str, size: i64) -> PyResult<usize> {
    size.try_into()
        .map_err(|_| Exc::ValueError.error(format!("negative buffersize in {function}")))
}

pub struct Transfers;

#[natives]
impl Transfers {
    /// Send some of the data, and return the number of bytes sent.
    fn send(
        thread: &mut Thread,
        this: &Socket,
        data: Readable,
        flags: Option<i32>,
    ) -> PyResult<usize> {
        let data = data.span();
        this.call(thread, PollFlags::OUT, |fd| {
            network::send(fd, data, send_flags(flags), None)
        })
    }

    /// Send all of the data. The socket's timeout is for the whole call.
    fn sendall(
        thread: &mut Thread,
        this: &Socket,
        data: Readable,
        flags: Option<i32>,
    ) -> PyResult<()> {
        let deadline = this.deadline();
        let mut rest = data.span();
        loop {
            let sent = this.call_until(thread, PollFlags::OUT, deadline, |fd| {
                network::send(fd, rest, send_flags(flags), None)
            })?;
            rest = rest.skip(sent);
            // A signal that cuts a send short is not reported as an interruption.
            signals::run_handlers(thread)?;
            if rest.is_empty() {
                return Ok(());
            }
            if deadline.has_passed() {
                return Err(timed_out());
            }
        }
    }

    /// Send data to an address, which flags may come before, and return the number of bytes sent.
    fn sendto(thread: &mut Thread, this: &Obj<Socket>, args: &[Value]) -> PyResult<usize> {
        audit!(thread, "socket.sendto", this, args.last().cloned());
        let (data, flags, address) = match args {
            [data, address] => (data, None, address),
            [data, flags, address] => (data, Some(flags), address),
            _ => raise!(
                TypeError,
                "sendto() takes 2 or 3 arguments ({} given)",
                args.len()
            ),
        };
        let data = Readable::from_arg(thread, data, "sendto")?;
        let flags = flags
            .map(|flags| i32::from_arg(thread, flags, "sendto"))
            .transpose()?;
        let address = addresses::from_value(thread, this.family(), address, "sendto")?;

        let data = data.span();
        this.call(thread, PollFlags::OUT, |fd| {
            network::send(fd, data, send_flags(flags), Some(&address))
        })
    }

    /// Send several buffers as one message, with ancillary data, and return the number of bytes sent.
    fn sendmsg(
        thread: &mut Thread,
        this: &Obj<Socket>,
        buffers: &Value,
        ancdata: Option<&Value>,
        flags: Option<i32>,
        address: Maybe<&Value>,
    ) -> PyResult<usize> {
        audit!(thread, "socket.sendmsg", this, address.cloned());
        let address =
            address.map(|address| addresses::from_value(thread, this.family(), address, "sendmsg"));
        let address = address.transpose()?;
        let complaint = "sendmsg() argument 1 must be an iterable";
        let buffers = convert_each(thread, buffers, complaint, |thread, buffer| {
            Readable::from_arg(thread, buffer, "sendmsg")
        })?;
        let control = match ancdata {
            Some(items) => ancillary::pack(thread, items)?,
            None => Vec::new(),
        };

        let spans: Vec<_> = buffers.iter().map(Readable::span).collect();
        let flags = flags.unwrap_or(0);
        this.call(thread, PollFlags::OUT, |fd| {
            network::send_message(fd, &spans, &control, flags, address.as_ref())
        })
    }

    /// Receive and return up to bufsize bytes. The result is empty once the peer has finished.
    fn recv(
        thread: &mut Thread,
        this: &Socket,
        bufsize: i64,
        flags: Option<i32>,
    ) -> PyResult<Vec<u8>> {
        let mut data = syscall::with_room_for(size_for("recv", bufsize)?)?;
        if bufsize > 0 {
            this.call(thread, PollFlags::IN, |fd| {
                net::recv(fd, spare_capacity(&mut data), receive_flags(flags))
            })?;
            data.shrink_to_fit();
        }
        Ok(data)
    }

    /// Receive up to bufsize bytes, and return them and the sender's address.
    fn recvfrom(
        thread: &mut Thread,
        this: &Socket,
        bufsize: i64,
        flags: Option<i32>,
    ) -> PyResult<(Vec<u8>, Value)> {
        let mut data = syscall::with_room_for(size_for("recvfrom", bufsize)?)?;
        let (_, _, sender) = this.call(thread, PollFlags::IN, |fd| {
            net::recvfrom(fd, spare_capacity(&mut data), receive_flags(flags))
        })?;
        data.shrink_to_fit();
        Ok((data, addresses::to_value(sender.map(Address::from))))
    }

    /// Receive up to nbytes into a buffer, by default its length, and return the number received.
    #[named]
    fn recv_into(
        thread: &mut Thread,
        this: &Socket,
        buffer: Writable,
        nbytes: Option<i64>,
        flags: Option<i32>,
    ) -> PyResult<usize> {
        let room = match size_for("recv_into", nbytes.unwrap_or(0))? {
            0 if buffer.len() == 0 => return Ok(0),
            0 => buffer.room(),
            size if size <= buffer.len() => buffer.room().take(size),
            _ => raise!(ValueError, "buffer too small for requested bytes"),
        };
        let (count, _) = this.call(thread, PollFlags::IN, |fd| {
            network::receive_into(fd, room, receive_flags(flags))
        })?;
        Ok(count)
    }

    /// Receive into a buffer, and return the number of bytes and the sender's address.
    #[named]
    fn recvfrom_into(
        thread: &mut Thread,
        this: &Socket,
        buffer: Writable,
        nbytes: Option<i64>,
        flags: Option<i32>,
    ) -> PyResult<(usize, Value)> {
        let room = match size_for("recvfrom_into", nbytes.unwrap_or(0))? {
            0 => buffer.room(),
            size if size <= buffer.len() => buffer.room().take(size),
            _ => raise!(
                ValueError,
                "nbytes is greater than the length of the buffer"
            ),
        };
        let (count, sender) = this.call(thread, PollFlags::IN, |fd| {
            network::receive_into(fd, room, receive_flags(flags))
        })?;
        Ok((count, addresses::to_value(sender)))
    }

    /// Receive a message, and return its data, ancillary data, flags and sender.
    fn recvmsg(
        thread: &mut Thread,
        this: &Socket,
        bufsize: i64,
        ancbufsize: Option<i64>,
        flags: Option<i32>,
    ) -> PyResult<Ref<Tuple>> {
        let Ok(size) = bufsize.try_into() else {
            raise!(ValueError, "negative buffer size in recvmsg()");
        };
        let mut data = zeroed(size)?;
        let message = Message::receive(
            thread,
            this,
            &[Room::from(&mut data[..])],
            ancbufsize,
            flags,
        )?;
        data.truncate(message.count);
        data.shrink_to_fit();
        Ok(message.with_data(data.into()))
    }

    /// Receive a message into several buffers, and return its length, ancillary data, flags and sender.
    fn recvmsg_into(
        thread: &mut Thread,
        this: &Socket,
        buffers: &Value,
        ancbufsize: Option<i64>,
        flags: Option<i32>,
    ) -> PyResult<Ref<Tuple>> {
        let complaint = "recvmsg_into() argument 1 must be an iterable";
        let buffers = convert_each(thread, buffers, complaint, |thread, buffer| {
            Writable::from_arg(thread, buffer, "recvmsg_into")
        })?;
        let rooms: Vec<_> = buffers.iter().map(Writable::room).collect();
        let message = Message::receive(thread, this, &rooms, ancbufsize, flags)?;
        let count = message.count.into();
        Ok(message.with_data(count))
    }
}

/// What `recvmsg` tells besides the data.
struct Message {
    count: usize,
    ancillary: Vec<Value>,
    flags: i32,
    sender: Value,
}

impl Message {
    fn receive(
        thread: &mut Thread,
        socket: &Socket,
        rooms: &[Room],
        control_size: Option<i64>,
        flags: Option<i32>,
    ) -> PyResult<Self> {
        let control_size = control_size.unwrap_or(0);
        if !(0..=i32::MAX.into()).contains(&control_size) {
            raise!(ValueError, "invalid ancillary data buffer length");
        }
        let mut control = zeroed(control_size as usize)?;
        let flags = flags.unwrap_or(0);
        let received = socket.call(thread, PollFlags::IN, |fd| {
            network::receive_message(fd, rooms, &mut control, flags)
        })?;

        control.truncate(received.control_length);
        Ok(Self {
            count: received.count,
            ancillary: ancillary::unpack(&control),
            flags: received.flags,
            sender: addresses::to_value(received.sender),
        })
    }

    fn with_data(self, data: Value) -> Ref<Tuple> {
        Tuple::new([data, self.ancillary.into(), self.flags.into(), self.sender])
    }
}
