//! The derive macro for `clamber::Element`. Use it through the `clamber` crate.

use proc_macro2::{Ident, TokenStream};
use quote::{quote, quote_spanned};
use syn::ext::IdentExt;
use syn::punctuated::Punctuated;
use syn::spanned::Spanned;
use syn::{Data, DeriveInput, Error, Field, Fields, Meta, Result, Token};

/// Words that Rust allows as names and OpenCL C does not.
const RESERVED: &str = "auto bool break case char const constant continue default do double else \
    enum extern float for generic global goto half if inline int kernel local long pipe private \
    read_only read_write register restrict return short signed sizeof static struct switch \
    typedef union unsigned vec_step void volatile while write_only";

/// Lets a struct be kept in buffers and passed to kernels.
///
/// The struct must be `#[repr(C)]` and `Copy`, with named fields and no implicit padding. Its
/// fields may be scalars, vectors, other such structs, and arrays of these.
///
/// The macro also implements `bytemuck::Pod` and `Zeroable`. If you derive those yourself, add
/// `#[element(already_pod)]`.
#[proc_macro_derive(Element, attributes(element))]
pub fn derive_element(input: proc_macro::TokenStream) -> proc_macro::TokenStream {
    let input = syn::parse_macro_input!(input as DeriveInput);
    expand(&input)
        .unwrap_or_else(Error::into_compile_error)
        .into()
}

fn expand(input: &DeriveInput) -> Result<TokenStream> {
    require_c_layout(input)?;
    let fields = named_fields(input)?;
    let this = &input.ident;
    let name = opencl_name(this)?;
    let mut members = Vec::new();
    for (ident, field) in &fields {
        let (name, ty) = (opencl_name(ident)?, &field.ty);
        members.push(quote_spanned! {ty.span()=>
            ::clamber::__derive::Member::new::<#ty>(#name, ::core::mem::offset_of!(#this, #ident))
        });
    }
    let padding_checks = padding_checks(this, &fields);
    // Sound because every field is `Pod`, by the bound on `Member::new`, and nothing is padded.
    let pod = (!is_already_pod(input)?).then(|| {
        quote! {
            unsafe impl ::clamber::__derive::Zeroable for #this {}
            unsafe impl ::clamber::__derive::Pod for #this {}
        }
    });
    Ok(quote! {
        #padding_checks
        #pod
        unsafe impl ::clamber::Element for #this {
            fn layout() -> ::clamber::__derive::Layout {
                ::clamber::__derive::Layout::of_struct::<Self>(#name, ::std::vec![#(#members),*])
            }
        }
    })
}

fn named_fields(input: &DeriveInput) -> Result<Vec<(&Ident, &Field)>> {
    if !input.generics.params.is_empty() {
        let message = "an Element cannot be generic, because OpenCL C has no generic structs";
        return Err(Error::new_spanned(&input.generics, message));
    }
    if let Data::Struct(data) = &input.data
        && let Fields::Named(fields) = &data.fields
        && !fields.named.is_empty()
    {
        let named = fields.named.iter();
        return Ok(named
            .filter_map(|field| Some((field.ident.as_ref()?, field)))
            .collect());
    }
    Err(Error::new_spanned(
        &input.ident,
        "an Element must be a struct with named fields",
    ))
}

fn require_c_layout(input: &DeriveInput) -> Result<()> {
    let mut is_c = false;
    for attribute in input
        .attrs
        .iter()
        .filter(|attribute| attribute.path().is_ident("repr"))
    {
        for hint in attribute.parse_args_with(Punctuated::<Meta, Token![,]>::parse_terminated)? {
            if hint.path().is_ident("packed") {
                let message = "an Element cannot be packed, because devices need aligned fields";
                return Err(Error::new_spanned(hint, message));
            }
            is_c |= hint.path().is_ident("C");
        }
    }
    let message = "an Element needs #[repr(C)], or Rust may reorder its fields";
    if is_c {
        Ok(())
    } else {
        Err(Error::new_spanned(&input.ident, message))
    }
}

fn is_already_pod(input: &DeriveInput) -> Result<bool> {
    let mut found = false;
    for attribute in input
        .attrs
        .iter()
        .filter(|attribute| attribute.path().is_ident("element"))
    {
        attribute.parse_nested_meta(|option| {
            found = option.path.is_ident("already_pod");
            if found {
                Ok(())
            } else {
                Err(option.error("the only option is `already_pod`"))
            }
        })?;
    }
    Ok(found)
}

fn opencl_name(ident: &Ident) -> Result<String> {
    let name = ident.unraw().to_string();
    if !name.is_ascii() || RESERVED.split(' ').any(|word| word == name) {
        let message = format!("`{name}` cannot be a name in OpenCL C; choose another");
        return Err(Error::new_spanned(ident, message));
    }
    Ok(name)
}

/// Compile-time assertions that each field ends where the next one, or the struct, does.
fn padding_checks(this: &Ident, fields: &[(&Ident, &Field)]) -> TokenStream {
    let mut checks = TokenStream::new();
    for (position, (ident, Field { ty, .. })) in fields.iter().enumerate() {
        let next = match fields.get(position + 1) {
            Some((next, _)) => quote!(::core::mem::offset_of!(#this, #next)),
            None => quote!(::core::mem::size_of::<#this>()),
        };
        let message = format!(
            "`{this}` has implicit padding after `{ident}`. Fill the gap with a field such as \
             `_padding: [u8; 4]`, or reorder the fields so that none is left"
        );
        checks.extend(quote_spanned! {ident.span()=>
            const _: () = ::core::assert!(
                ::core::mem::offset_of!(#this, #ident) + ::core::mem::size_of::<#ty>() == #next,
                #message
            );
        });
    }
    checks
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn unsuitable_types_are_refused_with_the_reason() {
        for (item, reason) in [
            ("struct A { x: f32 }", "needs #[repr(C)]"),
            (
                "#[repr(C, packed(2))] struct A { x: f32 }",
                "cannot be packed",
            ),
            ("#[repr(C)] struct A<T> { x: T }", "cannot be generic"),
            ("#[repr(C)] struct A(f32);", "named fields"),
            ("#[repr(C)] struct A {}", "named fields"),
            ("#[repr(C)] enum A { B }", "named fields"),
            (
                "#[repr(C)] struct A { local: f32 }",
                "`local` cannot be a name",
            ),
            (
                "#[repr(C)] #[element(pod)] struct A { x: f32 }",
                "`already_pod`",
            ),
        ] {
            let error = expand(&syn::parse_str(item).unwrap())
                .unwrap_err()
                .to_string();
            assert!(error.contains(reason), "{item}: {error}");
        }
    }
}
