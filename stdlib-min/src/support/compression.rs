//! Driving a compressor or a decompressor, whichever library it is from.

use minipy_vm::prelude::*;

pub const UNLIMITED: usize = usize::MAX;

/// The sizes of the blocks of output, in KiB; the last repeats. They are CPython's, because zlib's
/// level 0 cuts its output to fit them.
const BLOCK_SIZES: [usize; 17] = [
    32,
    64,
    256,
    1 << 10,
    4 << 10,
    8 << 10,
    16 << 10,
    16 << 10,
    32 << 10,
    32 << 10,
    32 << 10,
    32 << 10,
    64 << 10,
    64 << 10,
    128 << 10,
    128 << 10,
    256 << 10,
];

pub struct Output {
    pub bytes: Vec<u8>,
    pub has_ended: bool,
}

/// Calls `step` until the stream ends, the input runs out, or there are `limit` bytes of output.
///
/// `step` takes bytes from the front of the input, adds at most as many as it is told to the spare
/// capacity of the output, and says whether the stream has ended.
pub fn drive(
    input: &mut &[u8],
    limit: usize,
    mut step: impl FnMut(&mut &[u8], &mut Vec<u8>, usize) -> PyResult<bool>,
) -> PyResult<Output> {
    let mut bytes = Vec::new();
    let mut block_sizes = BLOCK_SIZES.into_iter();
    let mut block_end = 0;
    loop {
        if bytes.len() == block_end {
            let size = block_sizes
                .next()
                .unwrap_or(BLOCK_SIZES[BLOCK_SIZES.len() - 1])
                << 10;
            block_end = limit.min(block_end + size);
            bytes.try_reserve_exact(block_end - bytes.len())?;
        }

        let input_before = input.len();
        let room = block_end - bytes.len();
        let has_ended = step(input, &mut bytes, room)?;
        let is_starved =
            bytes.len() < block_end && (input.is_empty() || input.len() == input_before);
        if has_ended || is_starved || bytes.len() == limit {
            bytes.shrink_to_fit();
            return Ok(Output { bytes, has_ended });
        }
    }
}

/// The input of a decompressor that keeps what it has not used, as the package `compression` expects.
#[derive(Default)]
pub struct Backlog {
    /// Input of which the first `used` bytes are done with.
    bytes: Vec<u8>,
    used: usize,
    pub has_ended: bool,
    /// The last call stopped at its limit, so the library may be holding output back.
    was_cut_short: bool,
}

impl Backlog {
    /// Whether there can be no more output without more data.
    pub fn needs_input(&self) -> bool {
        !self.has_ended && !self.was_cut_short && self.waiting().is_empty()
    }

    pub fn waiting(&self) -> &[u8] {
        &self.bytes[self.used..]
    }

    /// What followed the end of the stream.
    pub fn unused_data(&self) -> &[u8] {
        if self.has_ended { self.waiting() } else { &[] }
    }

    /// Decompresses what is waiting and then `data`. A negative `max_length` is no limit.
    pub fn decompress(
        &mut self,
        data: &[u8],
        max_length: Option<i64>,
        step: impl FnMut(&mut &[u8], &mut Vec<u8>, usize) -> PyResult<bool>,
    ) -> PyResult<Vec<u8>> {
        if self.has_ended {
            raise!(EOFError, "End of stream already reached");
        }
        let limit = max_length
            .and_then(|most| most.try_into().ok())
            .unwrap_or(UNLIMITED);

        let output = if self.waiting().is_empty() {
            let mut input = data;
            let output = drive(&mut input, limit, step)?;
            self.add(input)?;
            output
        } else {
            self.add(data)?;
            let mut input = self.waiting();
            let output = drive(&mut input, limit, step);
            self.used = self.bytes.len() - input.len();
            output?
        };
        self.has_ended = output.has_ended;
        self.was_cut_short = output.bytes.len() == limit;
        Ok(output.bytes)
    }

    fn add(&mut self, data: &[u8]) -> PyResult<()> {
        if self.used > self.bytes.len() / 2 {
            self.bytes.drain(..self.used);
            self.used = 0;
        }
        self.bytes.try_reserve(data.len())?;
        self.bytes.extend_from_slice(data);
        Ok(())
    }
}
