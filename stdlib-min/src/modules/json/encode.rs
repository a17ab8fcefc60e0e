//! Writing JSON.

use hashbrown::HashSet;
use minipy_vm::NativeId;
use minipy_vm::format::push_float_repr;
use minipy_vm::prelude::*;

use super::MAX_DEPTH;
use super::strings::{self, Escaping};

/// The settings of a `JSONEncoder`.
pub struct Encoder {
    checks_cycles: bool,
    default: Value,
    quote: Value,
    /// What `quote` does, if it is one of our own two functions.
    escaping: Option<Escaping>,
    indent: Option<Ref<Str>>,
    key_separator: Ref<Str>,
    item_separator: Ref<Str>,
    sorts_keys: bool,
    skips_keys: bool,
    allows_nan: bool,
}

class!(Encoder, "_json.Encoder", [default, quote], natives: &[Encoder::NATIVES]);

#[natives]
impl Encoder {
    /// Make a writer of JSON with the settings of an encoder.
    #[expect(clippy::too_many_arguments, reason = "this is Python's signature")]
    #[leaf]
    #[named]
    fn __new__(
        class: Subclass<Self>,
        markers: &Value,
        default: &Value,
        encoder: &Value,
        indent: &Value,
        key_separator: &Obj<Str>,
        item_separator: &Obj<Str>,
        sort_keys: bool,
        skipkeys: bool,
        allow_nan: bool,
    ) -> PyResult<Ref<Self>> {
        if !markers.is_none() && markers.downcast::<Dict>().is_none() {
            raise!(
                TypeError,
                "make_encoder() argument 1 must be dict or None, not {}",
                markers.type_name()
            );
        }
        let escaping = match encoder.exact::<Native>().and_then(|native| native.def.id) {
            Some(NativeId::JsonQuote) => Some(Escaping::Needed),
            Some(NativeId::JsonQuoteAscii) => Some(Escaping::AllButAscii),
            _ => None,
        };
        Ok(class.make(Self {
            checks_cycles: !markers.is_none(),
            default: default.clone(),
            quote: encoder.clone(),
            escaping,
            indent: indent.to_ref(),
            key_separator: key_separator.to_ref(),
            item_separator: item_separator.to_ref(),
            sorts_keys: sort_keys,
            skips_keys: skipkeys,
            allows_nan: allow_nan,
        }))
    }

    /// Return a tuple whose one item is the JSON of a value, indented from a level on.
    fn __call__(&self, thread: &mut Thread, obj: &Value, level: i64) -> PyResult<(TextBuf,)> {
        const USUAL_SIZE: usize = 200;

        let mut writer = Writer {
            encoder: self,
            output: TextBuf::with_capacity(USUAL_SIZE),
            path: Path::default(),
            level: level.max(0) as usize,
        };
        writer.value(thread, obj)?;
        Ok((writer.output,))
    }
}

/// The objects that are being written, one inside another, by address.
#[derive(Default)]
struct Path {
    depth: usize,
    outermost: [u64; 12],
    /// Those that `outermost` has no room for.
    deeper: HashSet<u64>,
}

impl Path {
    /// Tells whether the object was not already on the path.
    #[inline]
    fn push(&mut self, object: &Value) -> bool {
        let address = object.bits();
        let known = self.depth.min(self.outermost.len());
        let mut is_new = !self.outermost[..known].contains(&address);
        match self.outermost.get_mut(self.depth) {
            Some(place) => *place = address,
            None => is_new &= self.deeper.insert(address),
        }
        self.depth += 1;
        is_new
    }

    #[inline]
    fn pop(&mut self, object: &Value) {
        self.depth -= 1;
        if self.depth >= self.outermost.len() {
            self.deeper.remove(&object.bits());
        }
    }
}

/// The part of an object that was being written.
enum Part<'a> {
    Index(usize),
    Key(&'a Value),
    StandIn,
}

/// Notes on an error where it happened.
#[cold]
fn noted(thread: &mut Thread, error: PyErr, object: &Value, part: Part) -> PyErr {
    let class = protocol::qualified_type_name(thread, object);
    let note = match part {
        Part::Index(index) => text!("when serializing {class} item {index}"),
        Part::StandIn => text!("when serializing {class} object"),
        Part::Key(key) => match protocol::repr(thread, key) {
            Ok(key) => text!("when serializing {class} item {key}"),
            Err(failure) => return failure.after::<()>(Err(error)),
        },
    };
    error.with_note(thread, note)
}

struct Writer<'a> {
    encoder: &'a Encoder,
    output: TextBuf,
    path: Path,
    /// Of indentation.
    level: usize,
}

impl Writer<'_> {
    fn value(&mut self, thread: &mut Thread, value: &Value) -> PyResult<()> {
        if let Some(text) = value.downcast::<Str>() {
            return self.string(thread, text);
        }
        let is_array = protocol::items(thread, value).is_some();
        let dict = value.downcast::<Dict>();
        if !is_array && dict.is_none() && self.scalar(thread, value)? {
            return Ok(());
        }

        if !self.path.push(value) && self.encoder.checks_cycles {
            raise!(ValueError, "Circular reference detected");
        }
        if self.path.depth > MAX_DEPTH || thread.check_stack().is_err() {
            raise!(
                RecursionError,
                "maximum recursion depth exceeded while encoding a JSON object"
            );
        }
        match dict {
            Some(dict) => self.object(thread, dict)?,
            None if is_array => self.array(thread, value)?,
            None => self.stand_in(thread, value)?,
        }
        self.path.pop(value);
        Ok(())
    }

    fn string(&mut self, thread: &mut Thread, text: &Obj<Str>) -> PyResult<()> {
        if let Some(escaping) = self.encoder.escaping {
            strings::push_quoted(&mut self.output, text, escaping);
            return Ok(());
        }
        let quoted = protocol::call(thread, &self.encoder.quote, &[text.into()])?;
        let Some(text) = quoted.downcast::<Str>() else {
            let found = quoted.type_name();
            raise!(TypeError, "encoder() must return a string, not {found}");
        };
        self.output.push_text(text);
        Ok(())
    }

    /// Writes a number, a `bool` or `None`, and tells whether this was one.
    #[inline]
    fn scalar(&mut self, thread: &mut Thread, value: &Value) -> PyResult<bool> {
        if let Some(int) = value.small_int() {
            self.output.push_text(itoa::Buffer::new().format(int));
        } else if value.is_none() {
            self.output.push_text("null");
        } else if let Some(truth) = value.as_bool() {
            self.output.push_text(if truth { "true" } else { "false" });
        } else if let Some(float) = value.as_float() {
            self.float(thread, value, float)?;
        } else if let Some(int) = value.as_int() {
            let digits = protocol::repr(thread, &int.into_owned().into())?;
            self.output.push_text(digits);
        } else {
            return Ok(false);
        }
        Ok(true)
    }

    #[inline]
    fn float(&mut self, thread: &mut Thread, value: &Value, float: f64) -> PyResult<()> {
        match float {
            _ if float.is_finite() => push_float_repr(&mut self.output, float),
            _ if !self.encoder.allows_nan => raise!(
                ValueError,
                "Out of range float values are not JSON compliant: {}",
                protocol::repr(thread, value)?
            ),
            f64::INFINITY => self.output.push_text("Infinity"),
            f64::NEG_INFINITY => self.output.push_text("-Infinity"),
            _ => self.output.push_text("NaN"),
        }
        Ok(())
    }

    /// Writes what `default` gives for an object that JSON has no form for.
    fn stand_in(&mut self, thread: &mut Thread, object: &Value) -> PyResult<()> {
        let stand_in = protocol::call(thread, &self.encoder.default, std::slice::from_ref(object))?;
        self.value(thread, &stand_in)
            .map_err(|error| noted(thread, error, object, Part::StandIn))
    }

    #[inline]
    fn separate(&mut self, separator: &Text) {
        // The usual ones are copied without a call, since their size is known.
        match separator.as_bytes() {
            b", " => self.output.push_text(", "),
            b": " => self.output.push_text(": "),
            _ => self.output.push_text(separator),
        }
    }

    #[inline]
    fn new_line(&mut self) -> PyResult<()> {
        if let Some(indent) = &self.encoder.indent {
            minipy_vm::heap::ensure_room(indent.len().saturating_mul(self.level))?;
            self.output.push('\n');
            let times = if indent.is_empty() { 0 } else { self.level };
            for _ in 0..times {
                self.output.push_text(indent);
            }
        }
        Ok(())
    }

    #[inline]
    fn open(&mut self, bracket: char) {
        self.output.push(bracket);
        self.level += 1;
    }

    /// `written` is how many members the container has so far.
    #[inline]
    fn start_member(&mut self, written: usize) -> PyResult<()> {
        if written > 0 {
            self.separate(&self.encoder.item_separator);
        }
        self.new_line()
    }

    #[inline]
    fn close(&mut self, bracket: char, written: usize) -> PyResult<()> {
        self.level -= 1;
        if written > 0 {
            self.new_line()?;
        }
        self.output.push(bracket);
        Ok(())
    }

    fn array(&mut self, thread: &mut Thread, sequence: &Value) -> PyResult<()> {
        // A subclass may have its own idea of what its items are.
        let collected: Value;
        let mut items = sequence;
        if protocol::plain_items(thread, sequence).is_none() {
            collected = protocol::collect(thread, sequence)?.into();
            items = &collected;
        }

        self.open('[');
        let mut index = 0;
        while let Some(item) = item_at(thread, items, index) {
            self.start_member(index)?;
            self.value(thread, &item)
                .map_err(|error| noted(thread, error, sequence, Part::Index(index)))?;
            index += 1;
        }
        self.close(']', index)
    }

    fn object(&mut self, thread: &mut Thread, dict: &Obj<Dict>) -> PyResult<()> {
        let object = &*dict.view();
        let is_exact = object.exact::<Dict>().is_some();
        let mut written = 0;

        self.open('{');
        if is_exact && !self.encoder.sorts_keys || dict.length(thread) == 0 {
            let mut position = 0;
            while let Some((key, value)) = dict.next_item(thread, &mut position) {
                self.member(thread, object, &key, &value, &mut written)?;
            }
        } else if is_exact && let Some(pairs) = sorted_by_name(thread, dict) {
            for (key, value) in &pairs {
                self.member(thread, object, key, value, &mut written)?;
            }
        } else {
            self.listed_members(thread, object, &mut written)?;
        }
        self.close('}', written)
    }

    /// Writes what the object's `items` method gives.
    fn listed_members(
        &mut self,
        thread: &mut Thread,
        object: &Value,
        written: &mut usize,
    ) -> PyResult<()> {
        let mut items = protocol::call_method(thread, object, intern!("items"), &[])?;
        if items.exact::<List>().is_none() {
            items = protocol::collect(thread, &items)?.into();
        }
        if self.encoder.sorts_keys {
            protocol::call_method(thread, &items, intern!("sort"), &[])?;
        }

        let mut index = 0;
        while let Some(item) = item_at(thread, &items, index) {
            let Some([key, value]) = item.downcast::<Tuple>().map(|pair| pair.items()) else {
                raise!(ValueError, "items must return 2-tuples");
            };
            self.member(thread, object, key, value, written)?;
            index += 1;
        }
        Ok(())
    }

    #[inline]
    fn member(
        &mut self,
        thread: &mut Thread,
        object: &Value,
        key: &Value,
        value: &Value,
        written: &mut usize,
    ) -> PyResult<()> {
        let spelled;
        let name = match key.downcast::<Str>() {
            Some(name) => name,
            None => {
                let Some(name) = self.spell_key(thread, key)? else {
                    return Ok(());
                };
                spelled = name;
                &spelled
            }
        };

        self.start_member(*written)?;
        *written += 1;
        self.string(thread, name)?;
        self.separate(&self.encoder.key_separator);
        self.value(thread, value)
            .map_err(|error| noted(thread, error, object, Part::Key(key)))
    }

    /// The text for a key that is not a string. `None` if the member is to be left out.
    fn spell_key(&mut self, thread: &mut Thread, key: &Value) -> PyResult<Option<Ref<Str>>> {
        let start = self.output.len();
        if self.scalar(thread, key)? {
            let name = Str::new(&self.output[start..]);
            self.output.truncate(start);
            return Ok(Some(name));
        }
        if !self.encoder.skips_keys {
            raise!(
                TypeError,
                "keys must be str, int, float, bool or None, not {}",
                key.class().name()
            );
        }
        Ok(None)
    }
}

/// A list is looked at anew for each item, since writing one may change it.
#[inline]
fn item_at(thread: &Thread, sequence: &Value, index: usize) -> Option<Value> {
    protocol::plain_items(thread, sequence)?.get(index).cloned()
}

/// A dict's items in the order of their keys, if those are all exact strings.
fn sorted_by_name(thread: &Thread, dict: &Dict) -> Option<Vec<(Value, Value)>> {
    fn name((key, _): &(Value, Value)) -> Option<&Text> {
        Some(key.exact::<Str>()?.as_text())
    }

    let mut pairs = dict.snapshot(thread);
    if !pairs.iter().all(|pair| name(pair).is_some()) {
        return None;
    }
    pairs.sort_unstable_by(|a, b| name(a).cmp(&name(b)));
    Some(pairs)
}
