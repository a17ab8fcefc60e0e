//! `%` and `str.format`.

use super::format::{Spec, take, take_count};
use crate::prelude::*;

pub(super) fn percent(thread: &mut Thread, mut template: &str, operand: &Value) -> PyResult<String> {
    let tuple = operand.downcast::<Tuple>();
    let mut values = tuple.map_or(std::slice::from_ref(operand), |tuple| tuple.items()).iter();
    let mut next =
        || values.next().cloned().ok_or_else(|| Exc::TypeError.error("not enough arguments for format string"));
    let (mut output, length) = (String::new(), template.chars().count());
    while let Some((literal, mut rest)) = template.split_once('%') {
        output.push_str(literal);
        let (mut spec, mut keyed) = (Spec::default(), None);
        if let Some((key, after)) = rest.strip_prefix('(').and_then(|inside| inside.split_once(')')) {
            (keyed, rest) = (Some(ops::get_item(thread, operand, &key.into())?), after);
        }
        while let Some(flag) = take(&mut rest, "-+ #0") {
            match flag {
                '-' => spec.align = Some('<'),
                '#' => spec.alternate = true,
                '0' => spec.zero = true,
                _ => spec.sign = spec.sign.max(Some(flag)),
            }
        }
        let mut count = |rest: &mut &str| match take(rest, "*") {
            Some(_) => next()?
                .as_i64()
                .filter(|count| count.abs() < 1 << 28)
                .ok_or_else(|| Exc::TypeError.error("* wants int")),
            None => take_count(rest).map(|count| count.unwrap_or(0) as i64),
        };
        let width = count(&mut rest)?;
        (spec.width, spec.align) = (width.unsigned_abs() as usize, spec.align.or((width < 0).then_some('<')));
        spec.precision =
            take(&mut rest, ".").map(|_| count(&mut rest)).transpose()?.map(|precision| precision.max(0) as usize);
        spec.zero &= spec.align.is_none();
        take(&mut rest, "hlL");
        let Some(code) = rest.chars().next() else { raise!(ValueError, "incomplete format") };
        template = &rest[code.len_utf8()..];
        match code {
            '%' => output.push('%'),
            _ if "sracdiuoxXeEfFgG".contains(code) => {
                output += &convert(thread, spec, code, &keyed.map_or_else(&mut next, Ok)?)?
            }
            _ => raise!(
                ValueError,
                "unsupported format character '{code}' ({:#x}) at index {}",
                u32::from(code),
                length - rest.chars().count()
            ),
        }
    }
    let is_mapping = tuple.is_none()
        && operand.downcast::<Str>().is_none()
        && operand.class().lookup(thread, intern!("__getitem__")).is_some();
    if values.next().is_some() && !is_mapping {
        raise!(TypeError, "not all arguments converted during string formatting");
    }
    Ok(output + template)
}

fn convert_text(thread: &mut Thread, conversion: char, value: &Value) -> PyResult<Ref<Str>> {
    match conversion {
        's' | 'c' => ops::str(thread, value),
        'r' => ops::repr(thread, value),
        'a' => ops::ascii(thread, value).map(Str::new),
        _ => raise!(ValueError, "Unknown conversion specifier {conversion}"),
    }
}

fn convert(thread: &mut Thread, spec: Spec, code: char, value: &Value) -> PyResult<String> {
    let (is_decimal, has) = ("diu".contains(code), |name| value.class().lookup(thread, name).is_some());
    let (is_index, is_real) = (has(intern!("__index__")), has(intern!("__int__")));
    let numeric = Spec { code: Some(if is_decimal { 'd' } else { code }), ..spec };
    match code {
        'e' | 'E' | 'f' | 'F' | 'g' | 'G' => numeric.float(ops::real(thread, value)?),
        's' | 'r' | 'a' | 'c' if code != 'c' || !is_index => {
            Spec { zero: false, sign: None, align: spec.align.or(Some('>')), ..spec }
                .text(&*convert_text(thread, code, value)?)
        }
        _ if is_index => numeric.digits(&ops::number::to_integer(thread, value)?),
        _ if is_decimal && is_real => ops::call(thread, &Int::class().view(), std::slice::from_ref(value))
            .and_then(|int| convert(thread, spec, code, &int)),
        _ => raise!(
            TypeError,
            "%{code} format: {} is required, not {}",
            if is_decimal { "a real number" } else { "an integer" },
            value.type_name()
        ),
    }
}

pub(super) struct Fields<'a> {
    pub positional: &'a [Value],
    pub named: &'a Value,
    /// How many fields have been numbered automatically, or `None` once one was numbered by hand.
    pub automatic: Option<usize>,
}

impl Fields<'_> {
    pub fn fill(&mut self, thread: &mut Thread, mut template: &str) -> PyResult<String> {
        thread.check_stack()?;
        let mut output = String::new();
        while let Some(start) = template.find(['{', '}']) {
            output.push_str(&template[..start]);
            let (brace, rest) = template[start..].split_at(1);
            if let Some(after) = rest.strip_prefix(brace) {
                output.push_str(brace);
                template = after;
                continue;
            } else if brace == "}" || rest.is_empty() {
                raise!(ValueError, "Single '{brace}' encountered in format string");
            }
            let mut depth = 1;
            let closes = |c| {
                depth += i32::from(c == '{') - i32::from(c == '}');
                depth == 0
            };
            let Some(end) = rest.find(closes) else { raise!(ValueError, "expected '}}' before end of string") };
            let (field, spec) = rest[..end].split_once(':').unwrap_or((&rest[..end], ""));
            let (path, conversion) = field.split_once('!').unwrap_or((field, ""));
            let mut value = self.look_up(thread, path)?;
            if let Some(conversion) = conversion.chars().next() {
                value = convert_text(thread, conversion, &value)?.into();
            }
            let spec = Str::new(self.fill(thread, spec)?);
            output.push_str(&ops::format(thread, &value, &spec)?);
            template = &rest[end + 1..];
        }
        Ok(output + template)
    }

    fn look_up(&mut self, thread: &mut Thread, path: &str) -> PyResult {
        let mut parts = path.split_inclusive(['.', '[']).map(|part| part.trim_end_matches(['.', '[']));
        let first = parts.next().unwrap_or_default();
        let index = match (first.parse::<usize>(), self.automatic) {
            (Ok(_), Some(1..)) => {
                raise!(ValueError, "cannot switch from automatic field numbering to manual field specification")
            }
            (Ok(index), _) => Some(index).inspect(|_| self.automatic = None),
            (Err(_), _) if !first.is_empty() => None,
            (Err(_), Some(next)) => self.automatic.replace(next + 1),
            (Err(_), None) => {
                raise!(ValueError, "cannot switch from manual field specification to automatic field numbering")
            }
        };
        let root = match index {
            Some(index) => self.positional.get(index).cloned().ok_or_else(|| {
                Exc::IndexError.error(format!("Replacement index {index} out of range for positional args tuple"))
            })?,
            None => ops::get_item(thread, self.named, &first.into())?,
        };
        parts.try_fold(root, |value, part| match part.strip_suffix(']') {
            Some(key) => ops::get_item(thread, &value, &key.parse::<usize>().map_or_else(|_| key.into(), Value::from)),
            None => ops::get_attr(thread, &value, Str::intern(part)),
        })
    }
}
