//! The quoted-printable encoding of mail.

const LINE_LIMIT: usize = 76;

#[derive(Clone, Copy)]
pub struct Style {
    pub quotes_blanks: bool,
    /// Line breaks stand for themselves.
    pub is_text: bool,
    /// An underscore stands for a space.
    pub is_header: bool,
}

pub fn decode(mut rest: &[u8], is_header: bool) -> Vec<u8> {
    let digit = |byte: u8| char::from(byte).to_digit(16);
    let mut output = Vec::with_capacity(rest.len());
    loop {
        let (byte, size) = match *rest {
            [] | [b'='] => return output,
            [b'=', b'\n' | b'\r', ..] => {
                // The line goes on in the next.
                let end = memchr::memchr(b'\n', rest).map_or(rest.len(), |at| at + 1);
                rest = &rest[end..];
                continue;
            }
            [b'=', b'=', ..] => (b'=', 2),
            [b'=', high, low, ..] if let (Some(high), Some(low)) = (digit(high), digit(low)) => {
                ((high << 4 | low) as u8, 3)
            }
            [b'_', ..] if is_header => (b' ', 1),
            [byte, ..] => (byte, 1),
        };
        output.push(byte);
        rest = &rest[size..];
    }
}

fn quoted(byte: u8) -> [u8; 3] {
    let digit = |value: u8| b"0123456789ABCDEF"[usize::from(value)];
    [b'=', digit(byte >> 4), digit(byte & 0xF)]
}

impl Style {
    fn must_quote(self, byte: u8, following: Option<u8>, column: usize) -> bool {
        match byte {
            b' ' | b'\t' => self.quotes_blanks || following.is_none(),
            b'\n' | b'\r' => !self.is_text,
            // Alone on its line, it would end a message in SMTP.
            b'.' => column == 0 && matches!(following, None | Some(b'\r' | b'\n' | 0)),
            b'_' => self.is_header,
            _ => byte == b'=' || !byte.is_ascii_graphic(),
        }
    }

    pub fn encode(self, mut rest: &[u8]) -> Vec<u8> {
        let newline: &[u8] = match memchr::memchr(b'\n', rest) {
            Some(end) if rest[..end].ends_with(b"\r") => b"\r\n",
            _ => b"\n",
        };
        let mut output = Vec::with_capacity(rest.len() + rest.len() / 8);
        let mut column = 0;
        while let [byte, ref after @ ..] = *rest {
            if self.is_text
                && let [b'\n', next_line @ ..] | [b'\r', b'\n', next_line @ ..] = rest
            {
                if let Some(blank) = output.pop_if(|last| matches!(*last, b' ' | b'\t')) {
                    output.extend(quoted(blank));
                }
                output.extend_from_slice(newline);
                column = 0;
                rest = next_line;
                continue;
            }

            let following = after.first().copied();
            let is_quoted = self.must_quote(byte, following, column);
            let width = if is_quoted { 3 } else { 1 };
            let ends_line = !is_quoted && matches!(following, None | Some(b'\n'));
            if column + width >= LINE_LIMIT && !ends_line {
                output.push(b'=');
                output.extend_from_slice(newline);
                column = 0;
            }
            match byte {
                _ if is_quoted => output.extend(quoted(byte)),
                b' ' if self.is_header => output.push(b'_'),
                _ => output.push(byte),
            }
            column += width;
            rest = after;
        }
        output
    }
}
