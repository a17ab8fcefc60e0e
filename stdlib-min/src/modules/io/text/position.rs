//! `tell` and `seek` in text.
//!
//! A place in the text may not be any one offset in the bytes: the decoder may be in the middle of a
//! character or a line ending, or have to remember something. So a position is a cookie, which says
//! where to start decoding, in what state, and how much of the result to skip. Its number is CPython's.

use minipy_vm::prelude::*;

use super::decoder::{Decoder, DecoderState};
use super::state::{Snapshot, TextFile};

#[derive(Default)]
pub struct Cookie {
    /// An offset at which the decoder has no bytes waiting.
    start: i64,
    flags: i32,
    bytes_to_feed: u32,
    characters_to_skip: u32,
    /// The decoder gives those characters only once it is told that the input has ended.
    needs_end: bool,
}

/// Where the fields after `start` are in a cookie's number.
const FLAGS_BIT: usize = 64;
const FEED_BIT: usize = 96;
const SKIP_BIT: usize = 128;
const END_BIT: usize = 160;
const COOKIE_BITS: usize = 168;

impl Cookie {
    /// The number is not negative.
    pub fn parse(number: &IBig) -> PyResult<Self> {
        if number >> COOKIE_BITS != IBig::ZERO {
            raise!(OverflowError, "int too big to convert");
        }
        let word_at =
            |bit: usize| u64::try_from((number >> bit) & IBig::from(u64::MAX)).unwrap_or_default();
        Ok(Self {
            start: word_at(0) as i64,
            flags: word_at(FLAGS_BIT) as i32,
            bytes_to_feed: word_at(FEED_BIT) as u32,
            characters_to_skip: word_at(SKIP_BIT) as u32,
            needs_end: word_at(END_BIT) != 0,
        })
    }

    fn number(&self) -> IBig {
        IBig::from(self.start as u64)
            | IBig::from(self.flags as u32) << FLAGS_BIT
            | IBig::from(self.bytes_to_feed) << FEED_BIT
            | IBig::from(self.characters_to_skip) << SKIP_BIT
            | IBig::from(self.needs_end) << END_BIT
    }

    fn is_at_start(&self) -> bool {
        self.start == 0 && self.flags == 0
    }

    /// Puts the decoder in the state that it has at `start`.
    fn rewind(&self, thread: &mut Thread, decoder: &Decoder) -> PyResult<()> {
        // Some decoders start in a state other than zero, to look for a byte order mark.
        if self.is_at_start() {
            return decoder.reset(thread);
        }
        let state = DecoderState {
            undecoded: Vec::new(),
            flags: self.flags.into(),
        };
        decoder.restore(thread, state)
    }

    /// Moves `start` on, to where the decoder had given this many characters and had nothing waiting.
    fn advance(&mut self, bytes: usize, characters: usize, state: &DecoderState) {
        self.start = self.start.wrapping_add(bytes as i64);
        self.characters_to_skip -= characters as u32;
        self.flags = state.flags as i32;
        self.bytes_to_feed = 0;
    }

    /// Moves `start` close to the place, in a few tries from a guess. Gives how far it moved.
    fn approach(
        &mut self,
        thread: &mut Thread,
        decoder: &Decoder,
        input: &[u8],
        guess: usize,
    ) -> PyResult<usize> {
        let mut size = guess.min(input.len());
        let mut step = 1;
        while size > 0 {
            self.rewind(thread, decoder)?;
            let count = decoder.feed(thread, &input[..size].into(), false)?.length();
            if count > self.characters_to_skip as usize {
                size = size.saturating_sub(step);
                step *= 2;
                continue;
            }

            let state = decoder.state(thread)?;
            if state.undecoded.is_empty() {
                self.advance(size, count, &state);
                return Ok(size);
            }
            size = size.saturating_sub(state.undecoded.len());
            step = 1;
        }
        self.rewind(thread, decoder)?;
        Ok(0)
    }

    /// Goes the rest of the way a byte at a time.
    fn arrive(&mut self, thread: &mut Thread, decoder: &Decoder, input: &[u8]) -> PyResult<()> {
        if self.characters_to_skip == 0 {
            return Ok(());
        }
        let mut count = 0;
        for byte in input.chunks(1) {
            count += decoder.feed(thread, &byte.into(), false)?.length();
            self.bytes_to_feed += 1;

            let state = decoder.state(thread)?;
            if state.undecoded.is_empty() && count <= self.characters_to_skip as usize {
                self.advance(self.bytes_to_feed as usize, count, &state);
                count = 0;
            }
            if count >= self.characters_to_skip as usize {
                return Ok(());
            }
        }

        count += decoder
            .feed(thread, &Vec::<u8>::new().into(), true)?
            .length();
        self.needs_end = true;
        if count < self.characters_to_skip as usize {
            raise!(OSError, "can't reconstruct logical file position");
        }
        Ok(())
    }
}

impl TextFile {
    /// The cookie of the next character, given where the buffer is.
    pub(super) fn cookie_before(&self, thread: &mut Thread, buffer_position: Value) -> PyResult {
        let snapshot = self.snapshot.borrow().clone();
        let (Some(decoder), Some(Snapshot { flags, input })) = (self.decoder(), snapshot) else {
            return Ok(buffer_position);
        };
        let mut cookie = Cookie {
            start: protocol::index(thread, &buffer_position)?.wrapping_sub(input.len() as i64),
            flags: flags as i32,
            ..Cookie::default()
        };
        let decoded = self.decoded.get();
        let given = match decoded.downcast::<Str>() {
            Some(text) if self.taken.get() > 0 => &text[..self.taken.get()],
            _ => return Ok(cookie.number().into()),
        };

        // Nearly always, the text so far is its own encoding, and no `\r` is next for the decoder to hold.
        let rest = input.strip_prefix(given.as_bytes());
        let is_verbatim = rest.is_some_and(|rest| !rest.starts_with(b"\r"));
        if is_verbatim && flags == 0 && decoder.passes_unchanged(given) {
            return Ok(cookie.start.wrapping_add(given.len() as i64).into());
        }

        cookie.characters_to_skip = given.count_characters() as u32;
        let guess = self.bytes_per_character.get() * f64::from(cookie.characters_to_skip);
        let saved = decoder.state(thread)?;
        let searched = cookie
            .approach(thread, &decoder, &input, guess as usize)
            .and_then(|skipped| cookie.arrive(thread, &decoder, &input[skipped..]));
        decoder.restore(thread, saved)?;
        searched?;
        Ok(cookie.number().into())
    }

    pub(super) fn go_to(
        &self,
        thread: &mut Thread,
        buffer: &Value,
        cookie: &Cookie,
    ) -> PyResult<()> {
        protocol::call_method(thread, buffer, intern!("seek"), &[cookie.start.into()])?;
        self.forget_input();

        if let Some(decoder) = self.decoder() {
            self.has_decoded.set(true);
            cookie.rewind(thread, &decoder)?;
            let mut input = Vec::new();
            if cookie.characters_to_skip > 0 {
                input = self.skip_characters(thread, buffer, &decoder, cookie)?;
            }
            let flags = cookie.flags.into();
            self.snapshot.replace(Some(Snapshot { flags, input }));
        }
        self.restart_encoder(thread, cookie.is_at_start())
    }

    /// Gives the bytes that it read.
    fn skip_characters(
        &self,
        thread: &mut Thread,
        buffer: &Value,
        decoder: &Decoder,
        cookie: &Cookie,
    ) -> PyResult<Vec<u8>> {
        let chunk = protocol::call_method(
            thread,
            buffer,
            intern!("read"),
            &[cookie.bytes_to_feed.into()],
        )?;
        let Some(bytes) = chunk.downcast::<Bytes>() else {
            let kind = chunk.type_name();
            raise!(
                TypeError,
                "underlying read() should have returned a bytes object, not '{kind}'"
            )
        };

        let text = decoder.feed(thread, &chunk, cookie.needs_end)?;
        let count = cookie.characters_to_skip as usize;
        if text.length() < count {
            raise!(OSError, "can't restore logical file position");
        }
        let taken = text.offset(count);
        self.set_decoded(text, taken);
        Ok(bytes.0.to_vec())
    }
}
