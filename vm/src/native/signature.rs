//! Matching a call's arguments to a native's parameters.

use super::{Args, FromArg, Keywords, Maybe};
use crate::heap::Value;
use crate::raise;
use crate::runtime::suggestion::did_you_mean;
use crate::runtime::{Exc, PyErr, PyResult, Thread};

pub struct Signature<const N: usize> {
    pub function: &'static str,
    pub names: [&'static str; N],
    pub positional_only: usize,
    pub positional: usize,
    /// How many of the first parameters must be given.
    pub required: usize,
    pub var_args: bool,
    pub var_keywords: bool,
}

pub struct Bound<'a, const N: usize> {
    function: &'static str,
    given: [Option<&'a Value>; N],
    pub rest: &'a [Value],
    pub keywords: Keywords<'a>,
}

impl<const N: usize> Signature<N> {
    #[inline(always)]
    pub fn bind<'a>(&self, args: Args<'a>) -> PyResult<Bound<'a, N>> {
        let positional = args.positional();
        let (plain, rest) = positional.split_at(positional.len().min(self.positional));
        let mut given = std::array::from_fn(|index| plain.get(index));
        if args.names.is_some() && !self.var_keywords {
            let names = &self.names[self.positional_only..];
            bind_keywords(
                self.function,
                names,
                &mut given[self.positional_only..],
                args,
            )?;
        }

        let has_too_many = !rest.is_empty() && !self.var_args;
        if has_too_many || given[..self.required].iter().any(Option::is_none) {
            let mut named = self.positional_only..self.required;
            if let Some(index) = named.find(|&index| given[index].is_none()) {
                return Err(missing_argument(self.function, &self.names, index));
            }
            let most = if self.var_args {
                usize::MAX
            } else {
                self.positional
            };
            let allowed = [self.required, most];
            return Err(wrong_count(
                self.function,
                &self.names,
                allowed,
                positional.len(),
            ));
        }
        Ok(Bound {
            function: self.function,
            given,
            rest,
            keywords: args.keywords(),
        })
    }
}

impl<'a, const N: usize> Bound<'a, N> {
    #[inline(always)]
    pub fn convert<T: FromArg<'a>>(&self, thread: &mut Thread, index: usize) -> PyResult<T> {
        match self.given[index] {
            Some(value) => T::from_arg(thread, value, self.function),
            None => Ok(T::absent().expect("required parameters come first")),
        }
    }

    #[inline(always)]
    pub fn convert_unless_none<T: FromArg<'a>>(
        &self,
        thread: &mut Thread,
        index: usize,
    ) -> PyResult<Maybe<T>> {
        match self.given[index].and_then(Value::given) {
            Some(value) => T::from_arg(thread, value, self.function).map(Some),
            None => Ok(None),
        }
    }
}

impl<'a> Args<'a> {
    /// Matches them to parameters that are all optional, for a native that also looks at how they came.
    pub fn optional<const N: usize>(
        self,
        function: &'static str,
        names: [&'static str; N],
    ) -> PyResult<[Option<&'a Value>; N]> {
        let signature = Signature {
            function,
            names,
            positional_only: 0,
            positional: N,
            required: 0,
            var_args: false,
            var_keywords: false,
        };
        Ok(signature.bind(self)?.given)
    }
}

fn bind_keywords<'a>(
    function: &str,
    names: &[&str],
    given: &mut [Option<&'a Value>],
    args: Args<'a>,
) -> PyResult<()> {
    for (name, value) in args.keywords().iter() {
        if names.is_empty() {
            raise!(TypeError, "{function}() takes no keyword arguments");
        }
        let Some(index) = names.iter().position(|known| **known == *name.as_text()) else {
            let known = names.iter().copied().filter(|name| !name.is_empty());
            let hint = did_you_mean(&name.to_str_lossy(), known);
            raise!(
                TypeError,
                "{function}() got an unexpected keyword argument '{name}'{hint}"
            );
        };
        if given[index].replace(value).is_some() {
            raise!(
                TypeError,
                "argument for {function}() given by name ('{name}') and position"
            );
        }
    }
    Ok(())
}

/// Messages do not count a method's receiver.
fn has_receiver(names: &[&str]) -> bool {
    matches!(names.first(), Some(&("self" | "this" | "class")))
}

#[cold]
fn missing_argument(function: &str, names: &[&str], index: usize) -> PyErr {
    let name = names[index];
    let position = index + usize::from(!has_receiver(names));
    Exc::TypeError.error(format!(
        "{function}() missing required argument '{name}' (pos {position})"
    ))
}

#[cold]
fn wrong_count(function: &str, names: &[&str], [least, most]: [usize; 2], given: usize) -> PyErr {
    let receiver = usize::from(has_receiver(names) && given > 0);
    let [least, most, given] = [least, most, given].map(|count| count - receiver);
    let (bound, count) = if least == most {
        ("", least)
    } else if given < least {
        ("at least ", least)
    } else {
        ("at most ", most)
    };
    let plural = if count == 1 { "" } else { "s" };
    Exc::TypeError.error(match (least, most) {
        (0, 0) => format!("{function}() takes no arguments ({given} given)"),
        (1, 1) => format!("{function}() takes exactly one argument ({given} given)"),
        _ => format!("{function} expected {bound}{count} argument{plural}, got {given}"),
    })
}
