//! `#[natives]`: makes the functions of an `impl` block callable from Python.
//!
//! The Rust signature is the Python signature. A `&mut Thread` is supplied; `Option<T>` may be left
//! out, and `Maybe<T>` may also be `None`; `&[Value]` collects `*args` and `Keywords` collects
//! `**kwargs`. A parameter is positional only, unless it is marked `#[named]` (either way) or
//! `#[keyword]` (by keyword only). `#[named]` on a function marks all of its parameters.
//!
//! A function may be marked `#[getter]`, `#[setter]` (named `set_…`), `#[classmethod]`,
//! `#[staticmethod]` or `#[name = "…"]`. `#[leaf]` promises that it fails before it has any effect,
//! so that compiled code may call it without writing its frames out. A getter is taken to promise
//! that, unless it is marked `#[frames]` because it looks at them.

use proc_macro::TokenStream;
use quote::{ToTokens, quote};
use syn::{Attribute, FnArg, ImplItem, ImplItemFn, ItemImpl, parse_macro_input};

#[proc_macro_attribute]
pub fn natives(_arguments: TokenStream, item: TokenStream) -> TokenStream {
    let mut block = parse_macro_input!(item as ItemImpl);
    let owner = block.self_ty.clone();
    let functions = block.items.iter_mut().filter_map(|item| {
        if let ImplItem::Fn(f) = item {
            Some(f)
        } else {
            None
        }
    });
    let definitions: Vec<_> = functions.map(|function| define(&owner, function)).collect();
    quote! {
        #block
        impl #owner {
            pub const NATIVES: &'static [::minipy_vm::NativeDef] = &[#(#definitions),*];
        }
    }
    .into()
}

fn take(attributes: &mut Vec<Attribute>, name: &str) -> Option<Attribute> {
    attributes
        .iter()
        .position(|attribute| attribute.path().is_ident(name))
        .map(|index| attributes.remove(index))
}

fn python_name(parameter: &mut syn::PatType) -> String {
    match take(&mut parameter.attrs, "name") {
        Some(given) => given
            .meta
            .require_name_value()
            .expect("`#[name = \"…\"]`")
            .value
            .to_token_stream()
            .to_string()
            .replace('"', ""),
        None => parameter
            .pat
            .to_token_stream()
            .to_string()
            .trim_start_matches('_')
            .trim_start_matches("r#")
            .into(),
    }
}

fn define(owner: &syn::Type, function: &mut ImplItemFn) -> proc_macro2::TokenStream {
    let ident = function.sig.ident.clone();
    let roles = [
        ("getter", "Getter"),
        ("setter", "Setter"),
        ("classmethod", "ClassMethod"),
        ("staticmethod", "Static"),
    ];
    let marked = roles
        .into_iter()
        .find(|(mark, _)| take(&mut function.attrs, mark).is_some());
    let role = marked.map_or(
        if ident == "__new__" {
            "Static"
        } else {
            "Plain"
        },
        |(_, role)| role,
    );
    let name = match take(&mut function.attrs, "name") {
        Some(given) => given
            .meta
            .require_name_value()
            .expect("`#[name = \"…\"]`")
            .value
            .to_token_stream(),
        None if role == "Setter" => ident.to_string().replacen("set_", "", 1).to_token_stream(),
        None => ident.to_string().trim_start_matches("r#").to_token_stream(),
    };
    function
        .attrs
        .extend((role == "Setter").then(|| syn::parse_quote!(#[allow(non_snake_case)])));
    let reads_frames = take(&mut function.attrs, "frames").is_some();
    let leaf = take(&mut function.attrs, "leaf").is_some() || role == "Getter" && !reads_frames;
    let role = quote::format_ident!("{role}");
    let all_named = take(&mut function.attrs, "named").is_some();

    let (mut names, mut conversions, mut arguments) = (Vec::new(), Vec::new(), Vec::new());
    let (mut positional_only, mut positional, mut required) = (0usize, 0usize, 0usize);
    let (mut var_args, mut var_keywords) = (false, false);
    for input in &mut function.sig.inputs {
        let (name, written, named, keyword) = match input {
            FnArg::Receiver(_) => ("self".into(), String::new(), false, false),
            FnArg::Typed(typed) => (
                python_name(typed),
                typed.ty.to_token_stream().to_string().replace(' ', ""),
                take(&mut typed.attrs, "named").is_some()
                    || all_named
                        && !["this", "class"]
                            .contains(&&*typed.pat.to_token_stream().to_string().replace('_', "")),
                take(&mut typed.attrs, "keyword").is_some(),
            ),
        };
        match written.as_str() {
            "&mutThread" | "&Thread" => arguments.push(quote!(thread)),
            "&[Value]" => {
                var_args = true;
                arguments.push(quote!(bound.rest));
            }
            "Keywords" => {
                var_keywords = true;
                arguments.push(quote!(bound.keywords));
            }
            _ => {
                let (index, variable) =
                    (names.len(), quote::format_ident!("argument{}", names.len()));
                let convert = if written.starts_with("Maybe<") {
                    quote!(convert_unless_none)
                } else {
                    quote!(convert)
                };
                conversions.push(quote!(let #variable = bound.#convert(thread, #index)?;));
                arguments.push(quote!(#variable));
                names.push(name);
                positional_only += usize::from(!named && !keyword);
                positional += usize::from(!keyword);
                required +=
                    usize::from(!written.starts_with("Option<") && !written.starts_with("Maybe<"));
            }
        }
    }
    let count = names.len();
    let mut signature: Vec<_> = (0..)
        .zip(&names)
        .map(|(index, name)| format!("{name}{}", if index < required { "" } else { "=None" }))
        .collect();
    if var_args || positional < count {
        signature.insert(positional, if var_args { "*args" } else { "*" }.into());
    }
    if positional_only > 0 {
        signature.insert(positional_only, "/".into());
    }
    signature.extend(var_keywords.then(|| "**kwargs".into()));
    let signature = signature.join(", ");
    // Messages name a constructor by its class.
    let is_constructor = ident == "__new__" || ident == "__init__";
    let subject = if is_constructor {
        owner
            .to_token_stream()
            .to_string()
            .to_lowercase()
            .to_token_stream()
    } else {
        name.clone()
    };
    quote! {
        ::minipy_vm::NativeDef {
            owner: stringify!(#owner),
            name: #name,
            role: ::minipy_vm::Role::#role,
            leaf: #leaf,
            parameters: #signature,
            call: {
                const SIGNATURE: ::minipy_vm::Signature<#count> = ::minipy_vm::Signature {
                    function: #subject,
                    names: [#(#names),*],
                    positional_only: #positional_only,
                    positional: #positional,
                    required: #required,
                    var_args: #var_args,
                    var_keywords: #var_keywords,
                };
                // Unlike a closure, it has its own name in profiles and in the linker's order.
                #[allow(non_snake_case, unused_variables)]
                fn #ident(thread: &mut ::minipy_vm::Thread, args: ::minipy_vm::Args) -> ::minipy_vm::PyResult {
                    let bound = SIGNATURE.bind(args)?;
                    #(#conversions)*
                    ::minipy_vm::IntoResult::into_result(<#owner>::#ident(#(#arguments),*))
                }
                #ident
            },
        }
    }
}
