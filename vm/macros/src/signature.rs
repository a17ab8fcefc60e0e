//! From a Rust signature to a Python one, and to the code that passes arguments between them.

use proc_macro2::TokenStream;
use quote::{ToTokens, format_ident, quote};
use syn::{FnArg, ImplItemFn, LitStr, PatType};

use crate::attributes::{take_defaults, take_flag, take_name};

#[derive(Clone, Copy, PartialEq)]
enum Passing {
    PositionalOnly,
    EitherWay,
    KeywordOnly,
}

#[derive(Default)]
pub struct Signature {
    /// The parameters that Python passes one by one.
    names: Vec<String>,
    /// For each of those, its default as Python would write it.
    defaults: Vec<String>,
    positional_only: usize,
    positional: usize,
    required: usize,
    /// The name of `*args`.
    var_args: Option<String>,
    var_keywords: bool,
    lists_keywords: bool,
    /// Statements that convert what `bound` holds.
    pub conversions: Vec<TokenStream>,
    /// An expression for each parameter of the Rust function.
    pub arguments: Vec<TokenStream>,
}

impl Signature {
    /// Reads the parameters, and takes their markers off.
    pub fn take(function: &mut ImplItemFn) -> syn::Result<Self> {
        let all_are_named = take_flag(&mut function.attrs, "named");
        let mut signature = Self::default();
        for input in &mut function.sig.inputs {
            match input {
                FnArg::Receiver(_) => signature.add("self".into(), "", Passing::PositionalOnly),
                FnArg::Typed(parameter) => signature.add_typed(parameter, all_are_named)?,
            }
        }
        if let Some(defaults) = take_defaults(&mut function.attrs)? {
            signature.set_defaults(&defaults)?;
        }
        Ok(signature)
    }

    fn set_defaults(&mut self, defaults: &LitStr) -> syn::Result<()> {
        for entry in defaults.value().split(", ") {
            let (name, default) = entry.split_once('=').unwrap_or_default();
            match self.names.iter().position(|known| known == name) {
                Some(index) if index >= self.required => self.defaults[index] = default.into(),
                _ => {
                    let message = format!("`{entry}` does not name an optional parameter");
                    return Err(syn::Error::new_spanned(defaults, message));
                }
            }
        }
        Ok(())
    }

    fn add_typed(&mut self, parameter: &mut PatType, all_are_named: bool) -> syn::Result<()> {
        let pattern = parameter.pat.to_token_stream().to_string();
        let written = pattern.trim_start_matches('_').trim_start_matches("r#");
        let name = match take_name(&mut parameter.attrs)? {
            Some(given) => given.to_string().replace('"', ""),
            None => written.into(),
        };

        let is_receiver = matches!(written.trim_end_matches('_'), "this" | "class");
        let is_named = take_flag(&mut parameter.attrs, "named") || (all_are_named && !is_receiver);
        let passing = if take_flag(&mut parameter.attrs, "keyword") {
            Passing::KeywordOnly
        } else if is_named {
            Passing::EitherWay
        } else {
            Passing::PositionalOnly
        };

        let rust_type = parameter.ty.to_token_stream().to_string().replace(' ', "");
        match rust_type.as_str() {
            "&mutThread" | "&Thread" => self.arguments.push(quote!(thread)),
            "&[Value]" => {
                self.var_args = Some(name);
                self.arguments.push(quote!(bound.rest));
            }
            "Keywords" => {
                self.var_keywords = true;
                self.lists_keywords = !take_flag(&mut parameter.attrs, "unlisted");
                self.arguments.push(quote!(bound.keywords));
            }
            _ => self.add(name, &rust_type, passing),
        }
        Ok(())
    }

    fn add(&mut self, name: String, rust_type: &str, passing: Passing) {
        let index = self.names.len();
        let variable = format_ident!("argument{index}");
        let accepts_none = rust_type.starts_with("Maybe<");
        let convert = if accepts_none {
            quote!(convert_unless_none)
        } else {
            quote!(convert)
        };
        self.conversions
            .push(quote!(let #variable = bound.#convert(thread, #index)?;));
        self.arguments.push(quote!(#variable));
        self.names.push(name);
        self.defaults.push("None".into());

        if passing == Passing::PositionalOnly {
            self.positional_only += 1;
        }
        if passing != Passing::KeywordOnly {
            self.positional += 1;
        }
        if !accepts_none && !rust_type.starts_with("Option<") {
            self.required += 1;
        }
    }

    /// The parameters as Python would write them, such as `self, key, default=None, /`.
    pub fn as_python(&self) -> String {
        let mut parts = self.names.clone();
        for (name, default) in parts.iter_mut().zip(&self.defaults).skip(self.required) {
            *name += &format!("={default}");
        }
        if let Some(name) = &self.var_args {
            parts.insert(self.positional, format!("*{name}"));
        } else if self.positional < self.names.len() {
            parts.insert(self.positional, "*".into());
        }
        if self.positional_only > 0 {
            parts.insert(self.positional_only, "/".into());
        }
        if self.lists_keywords {
            parts.push("**kwargs".into());
        }
        parts.join(", ")
    }

    /// The constant `SIGNATURE`, whose messages call the function `subject`.
    pub fn binder(&self, subject: &TokenStream) -> TokenStream {
        let Self {
            names,
            positional_only,
            positional,
            required,
            var_keywords,
            ..
        } = self;
        let count = names.len();
        let var_args = self.var_args.is_some();
        quote! {
            const SIGNATURE: ::minipy_vm::Signature<#count> = ::minipy_vm::Signature {
                function: #subject,
                names: [#(#names),*],
                positional_only: #positional_only,
                positional: #positional,
                required: #required,
                var_args: #var_args,
                var_keywords: #var_keywords,
            };
        }
    }
}
