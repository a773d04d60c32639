//! Clang's `-ast-dump=json`, as it is written.

use std::io::BufRead;

use serde::Deserialize;
use serde::de::IgnoredAny;

use crate::Error;
use crate::source::Span;

/// Without its indentation.
const MAX_BYTES: usize = 1 << 30;

/// The dump is indented, so the time that clang takes to write it grows with the square of this.
pub(super) const MAX_DEPTH: usize = 4096;

/// The spaces for each level of the tree.
const INDENT: usize = 4;

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub(super) struct Raw {
    pub id: Box<str>,
    pub kind: Box<str>,
    pub loc: Place,
    pub range: Range,
    #[serde(rename = "type")]
    pub ty: Spelling,
    /// The operand of a `sizeof` or the like, if that is a type.
    pub arg_type: Option<Box<Spelling>>,
    pub name: Box<str>,
    pub mangled_name: Box<str>,
    #[serde(alias = "castKind", alias = "tagUsed", alias = "storageClass")]
    pub opcode: Box<str>,
    pub value_category: Box<str>,
    pub value: serde_json::Value,
    #[serde(alias = "decl")]
    pub referenced_decl: Option<Box<Raw>>,
    #[serde(alias = "targetLabelDeclId")]
    pub decl_id: Box<str>,
    pub init: Option<IgnoredAny>,
    pub is_arrow: bool,
    pub is_bitfield: bool,
    pub fixed_underlying_type: Option<Box<Spelling>>,
    pub is_implicit: bool,
    pub complete_definition: bool,
    /// A list that is shorter than its array comes under the other name.
    #[serde(alias = "array_filler")]
    pub inner: Vec<Raw>,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub(super) struct Spelling {
    pub qual_type: Box<str>,
    /// Empty unless it is a typedef or the like, at its outermost level.
    pub desugared_qual_type: Box<str>,
}

#[derive(Default, Deserialize)]
#[serde(default)]
pub(super) struct Range {
    pub begin: Place,
    pub end: Place,
}

#[derive(Clone, Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub(super) struct Place {
    offset: Option<u32>,
    tok_len: u32,
    included_from: Option<IgnoredAny>,
    expansion_loc: Option<Box<Place>>,
}

impl Raw {
    pub fn read(dump: &mut dyn BufRead) -> Result<Self, Error> {
        let (mut json, mut line) = (Vec::new(), Vec::new());
        while dump.read_until(b'\n', &mut line)? > 0 {
            let text = unindented(&line);
            if line.len() - text.len() > INDENT * MAX_DEPTH {
                return Err(too_deep());
            }
            json.extend_from_slice(text);
            if json.len() > MAX_BYTES {
                let reason = "its syntax tree is larger than the limit of 1 GiB";
                return Err(Error::Unsupported(reason.into()));
            }
            line.clear();
        }
        let mut reader = serde_json::Deserializer::from_slice(&json);
        reader.disable_recursion_limit();
        Self::deserialize(&mut reader).map_err(|cause| {
            Error::Unsupported(format!("clang's syntax tree cannot be read: {cause}"))
        })
    }

    /// Empty for what the source does not spell out.
    pub fn span(&self) -> Span {
        match (self.range.begin.token(), self.range.end.token()) {
            (Some(first), Some(last)) if first.start < last.end => first.start..last.end,
            _ => 0..0,
        }
    }

    /// Whether all of it comes from one macro of clang's header.
    pub fn is_macro(&self) -> bool {
        let Range { begin, end } = &self.range;
        begin.expansion_loc.is_some() && begin.token() == end.token()
    }

    /// Replaces each token of the source that this or anything under it names.
    pub fn move_tokens(&mut self, moved: &impl Fn(Span) -> Span) {
        for place in [&mut self.loc, &mut self.range.begin, &mut self.range.end] {
            place.move_token(moved);
        }
        self.inner.iter_mut().for_each(|it| it.move_tokens(moved));
    }

    pub fn child(&self, kind: &str) -> Option<&Self> {
        self.inner.iter().find(|child| &*child.kind == kind)
    }

    pub fn integer(&self) -> Option<i128> {
        match &self.value {
            serde_json::Value::String(digits) => digits.parse().ok(),
            other => other.as_i64().map(i128::from),
        }
    }
}

fn too_deep() -> Error {
    Error::Unsupported(format!(
        "its statements or expressions are nested deeper than the limit of {MAX_DEPTH} levels"
    ))
}

/// Most of a dump is indentation, so this takes long strides.
fn unindented(mut line: &[u8]) -> &[u8] {
    const SPACES: [u8; 512] = [b' '; 512];
    for stride in [512, 64, 8] {
        while let Some(rest) = line.strip_prefix(&SPACES[..stride]) {
            line = rest;
        }
    }
    line.trim_ascii_start()
}

impl Spelling {
    /// Without a typedef or the like at its outermost level.
    pub fn meant(&self) -> &str {
        match &*self.desugared_qual_type {
            "" => &self.qual_type,
            meant => meant,
        }
    }
}

impl Place {
    fn move_token(&mut self, moved: &impl Fn(Span) -> Span) {
        if let Some(expansion) = &mut self.expansion_loc {
            expansion.move_token(moved);
        } else if let Some(token) = self.token().map(moved) {
            (self.offset, self.tok_len) = (Some(token.start as u32), token.len() as u32);
        }
    }

    /// The token of the source that is, or expands to, this place.
    pub fn token(&self) -> Option<Span> {
        match &self.expansion_loc {
            Some(expansion) => expansion.token(),
            None if self.included_from.is_some() => None,
            None => self
                .offset
                .map(|start| start as usize..(start + self.tok_len) as usize),
        }
    }
}
