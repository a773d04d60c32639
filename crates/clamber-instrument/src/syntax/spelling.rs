//! Reads the types that the dump spells as text, such as `volatile __global int (*)[4]`.

use std::collections::HashMap;
use std::iter::Peekable;

use clamber_clc::tokens;

use super::dump::{Raw, Spelling};
use super::types::{Form, Qualified, Type};
use crate::source::Text;
use crate::{Number, Space};

/// The types that are in scope.
pub(super) struct Types<'a> {
    text: &'a Text,
    address_bytes: u64,
    /// Whether variables are bound too, since `typeof` can name them.
    has_typeof: bool,
    /// Typedefs by name, and records and enumerations by tag or by the offset of their keyword.
    named: HashMap<String, Qualified>,
    /// Typedefs of records that are not complete yet.
    forward: HashMap<String, String>,
    /// Each name that was bound, with what it hid.
    hidden: Vec<(String, Option<Qualified>)>,
    records: HashMap<Box<str>, Qualified>,
    read: HashMap<Box<str>, Type>,
}

type Words<'a> = Peekable<std::vec::IntoIter<&'a str>>;

impl<'a> Types<'a> {
    pub fn new(text: &'a Text, address_bits: u32) -> Self {
        Self {
            text,
            address_bytes: u64::from(address_bits / 8),
            has_typeof: text.code.contains("typeof"),
            named: HashMap::new(),
            forward: HashMap::new(),
            hidden: Vec::new(),
            records: HashMap::new(),
            read: HashMap::new(),
        }
    }

    pub fn enter_scope(&self) -> usize {
        self.hidden.len()
    }

    pub fn leave_scope(&mut self, scope: usize) {
        for (name, hidden) in self.hidden.split_off(scope).into_iter().rev() {
            self.read.clear();
            match hidden {
                Some(ty) => self.named.insert(name, ty),
                None => self.named.remove(&name),
            };
        }
    }

    fn bind(&mut self, name: String, ty: Qualified) {
        self.read.clear();
        let hidden = self.named.insert(name.clone(), ty);
        self.hidden.push((name, hidden));
    }

    /// Takes note of a declaration, if it is of a type.
    pub fn declare(&mut self, raw: &Raw) {
        match &*raw.kind {
            "RecordDecl" if raw.complete_definition => self.declare_record(raw),
            "EnumDecl" if !raw.inner.is_empty() => self.declare_enum(raw),
            "TypedefDecl" => {
                let tagged = |raw: &Raw| self.records.get(tagged_under(raw)?).cloned();
                let (direct, qualified) = (tagged(raw), raw.child("QualType").and_then(tagged));
                // Clang calls a record without a tag by the name of its first typedef.
                if let Some(ty) = qualified {
                    self.bind(raw.name.to_string(), ty);
                }
                let mut ty = direct.unwrap_or_else(|| Qualified::clone(&self.of(raw)));
                if matches!(ty.form, Form::Unknown) && ty.name.contains(' ') {
                    self.forward.insert(raw.name.to_string(), ty.name.clone());
                }
                if matches!(ty.form, Form::Record(_)) {
                    ty.name = raw.name.to_string();
                }
                ty.alignment = alignment(raw).unwrap_or(ty.alignment);
                self.bind(raw.name.to_string(), ty);
            }
            _ => {}
        }
    }

    pub fn declare_variable(&mut self, name: &str, ty: &Qualified) {
        if self.has_typeof {
            self.bind(format!("={name}"), ty.clone());
        }
    }

    fn declare_record(&mut self, raw: &Raw) {
        let most = self.text.packing.at(raw.span().start).unwrap_or(u64::MAX);
        let (mut fields, mut is_known) = (Vec::new(), true);
        for part in &raw.inner {
            self.declare(part);
            if &*part.kind == "FieldDecl" {
                let ty = self.of(part);
                let is_opaque = matches!(ty.element().form, Form::Opaque);
                is_known &= !(part.is_bitfield || is_opaque || ty.is_unknown());
                let is_packed = raw
                    .child("PackedAttr")
                    .or(part.child("PackedAttr"))
                    .is_some();
                let natural = if is_packed { 1 } else { ty.alignment.max(1) };
                let wanted = natural.max(alignment(part).unwrap_or(1)).min(most);
                fields.push((part.name.to_string(), ty, wanted));
            }
        }
        let mut ty =
            Qualified::record(&*raw.opcode == "union", fields, alignment(raw).unwrap_or(1));
        ty.name = format!("{} {}", raw.opcode, raw.name).trim_end().to_owned();
        if !is_known {
            ty = Qualified::new(ty.name, Form::Unknown, 0);
        }
        self.bind_tag(&raw.opcode, raw, ty);
    }

    /// An enumeration is the smallest integer that has all its values, from 32 bits unless packed.
    /// It is unsigned unless a value is negative.
    fn declare_enum(&mut self, raw: &Raw) {
        let constants = raw
            .inner
            .iter()
            .filter(|it| &*it.kind == "EnumConstantDecl");
        let (mut next, mut least, mut most) = (0, 0, 0);
        for constant in constants {
            let mut within = std::iter::successors(constant.inner.first(), |it| it.inner.first());
            let value = within.find_map(Raw::integer).unwrap_or(next);
            (next, least, most) = (value + 1, least.min(value), most.max(value));
        }
        let types = ["unsigned char", "char", "unsigned short", "short"];
        let types = (types.into_iter()).chain(["unsigned int", "int", "unsigned long", "long"]);
        let types = types.skip(if raw.child("PackedAttr").is_some() {
            0
        } else {
            4
        });
        let mut types = types.map(|name| self.lookup(name));
        let ty = match &raw.fixed_underlying_type {
            Some(fixed) => Qualified::clone(&self.spelt(&fixed.qual_type)),
            None => (types.find(|ty| ty.holds(least) && ty.holds(most)))
                .unwrap_or_else(|| self.lookup("unsigned long")),
        };
        self.bind_tag("enum", raw, ty);
    }

    fn bind_tag(&mut self, keyword: &str, raw: &Raw, ty: Qualified) {
        self.records.insert(raw.id.clone(), ty.clone());
        let name = match &*raw.name {
            "" => raw.span().start.to_string(),
            tag => format!("{keyword} {tag}"),
        };
        self.bind(name, ty);
    }

    /// The type of a declaration or an expression.
    pub fn of(&mut self, raw: &Raw) -> Type {
        self.of_spelling(&raw.ty)
    }

    pub fn of_spelling(&mut self, spelling: &Spelling) -> Type {
        let named = self.spelt(&spelling.qual_type);
        if spelling.desugared_qual_type.is_empty() {
            return named;
        }
        // The name may be a `typeof`, or a typedef that another has hidden since.
        let meant = self.spelt(&spelling.desugared_qual_type);
        let is_wrong = named.is_unknown() || (named.bytes != meant.bytes && !meant.is_unknown());
        if is_wrong { meant } else { named }
    }

    pub fn spelt(&mut self, spelling: &str) -> Type {
        if let Some(ty) = self.read.get(spelling) {
            return ty.clone();
        }
        let ty = Type::new(self.whole(unscoped(spelling)).unwrap_or_else(|| {
            let name = spelling.replace("__private ", "");
            Qualified::new(format!("({name})"), Form::Unknown, 0)
        }));
        self.read.insert(spelling.into(), ty.clone());
        ty
    }

    /// `None` if some of the words are not understood.
    fn whole(&self, words: Vec<&str>) -> Option<Qualified> {
        let mut words = words.into_iter().peekable();
        let base = self.specifiers(&mut words)?;
        self.declarator(base, &mut words)
    }

    fn specifiers(&self, words: &mut Words) -> Option<Qualified> {
        let (mut names, mut qualifiers) = (Vec::new(), Vec::new());
        let (mut known, mut components) = (None, None);
        while let Some(&word) = words.peek() {
            let unnamed = matches!(words.clone().nth(1), Some("unnamed" | "anonymous"));
            if word == "(" && unnamed {
                known = Some(self.unnamed(&bracketed(words))?);
                continue;
            } else if ["*", "(", "[", "^"].contains(&word) {
                break;
            }
            words.next();
            match word {
                "__attribute__" => components = Some(vector_components(&bracketed(words))?),
                "_Atomic" | "typeof" | "__typeof__" if words.peek() == Some(&"(") => {
                    let inside = bracketed(words);
                    let ty = self.of_expression(&inside).or_else(|| self.whole(inside));
                    known = Some(ty.filter(|it| !it.is_unknown())?);
                }
                _ if qualify(&mut Qualified::default(), word) => qualifiers.push(word),
                _ => names.push(word),
            }
        }
        let mut ty = known.unwrap_or_else(|| self.lookup(&names.join(" ")));
        if let Some(components) = components {
            ty = Qualified::vector(ty, components);
        }
        for word in qualifiers {
            qualify(&mut ty, word);
        }
        Some(ty)
    }

    /// The type of a variable, or of what `*` and subscripts make of it.
    fn of_expression(&self, words: &[&str]) -> Option<Qualified> {
        let inner = match words {
            [name] => return self.named.get(&format!("={name}")).cloned(),
            ["(", inside @ .., ")"] => return self.of_expression(inside),
            ["*", pointer @ ..] => pointer,
            [base @ .., "[", _, "]"] => base,
            _ => return None,
        };
        match self.of_expression(inner)?.form {
            Form::Pointer(to) | Form::Array(to, _) => Some(Qualified::clone(&to)),
            _ => None,
        }
    }

    /// Finds a record from the words of `unnamed struct at FILE:LINE:COLUMN`.
    fn unnamed(&self, words: &[&str]) -> Option<Qualified> {
        let [.., line, ":", column] = words else {
            return None;
        };
        let offset = self.text.offset(line.parse().ok()?, column.parse().ok()?)?;
        self.named.get(&offset.to_string()).cloned()
    }

    fn lookup(&self, name: &str) -> Qualified {
        use Number::*;
        let (name, number, bytes) = match name {
            "bool" | "_Bool" => ("bool", Unsigned, 1),
            "char" | "signed char" => ("char", Signed, 1),
            "unsigned char" => ("uchar", Unsigned, 1),
            "short" => ("short", Signed, 2),
            "unsigned short" => ("ushort", Unsigned, 2),
            "int" => ("int", Signed, 4),
            "unsigned int" => ("uint", Unsigned, 4),
            "long" | "long long" => ("long", Signed, 8),
            "unsigned long" | "unsigned long long" => ("ulong", Unsigned, 8),
            "__int128" => ("__int128", Signed, 16),
            "unsigned __int128" => ("unsigned __int128", Unsigned, 16),
            "__size_t" => ("size_t", Unsigned, self.address_bytes),
            "__ptrdiff_t" | "__signed_size_t" => ("ptrdiff_t", Signed, self.address_bytes),
            "half" | "_Float16" | "__fp16" => ("half", Float, 2),
            "float" => ("float", Float, 4),
            "double" => ("double", Float, 8),
            "event_t" => return Qualified::new(name, Form::Event, self.address_bytes),
            _ => {
                let completed = self.forward.get(name).and_then(|tag| self.named.get(tag));
                let untagged = || self.named.get(name.split_once(' ')?.1);
                let found = completed.or(self.named.get(name)).or_else(untagged);
                let form = if is_opaque(name) {
                    Form::Opaque
                } else {
                    Form::Unknown
                };
                return (found
                    .filter(|it| !(is_opaque(name) && it.is_unknown()))
                    .cloned())
                .unwrap_or_else(|| Qualified::new(name, form, 0));
            }
        };
        Qualified::new(name, Form::Number(number), bytes)
    }

    fn declarator(&self, mut ty: Qualified, words: &mut Words) -> Option<Qualified> {
        while words.next_if_eq(&"*").is_some() {
            let name = format!("{}*", ty.name);
            ty = Qualified::new(name, Form::Pointer(ty.into()), self.address_bytes);
            while words.next_if(|word| qualify(&mut ty, word)).is_some() {}
        }
        let is_nested = words.peek() == Some(&"(") && words.clone().nth(1) == Some("*");
        let nested = if is_nested {
            bracketed(words)
        } else {
            Vec::new()
        };
        if words.peek() == Some(&"(") {
            return Some(Qualified::default());
        }
        let mut lengths = Vec::new();
        while words.next_if_eq(&"[").is_some() {
            let inside: Vec<_> = words.take_while(|&word| word != "]").collect();
            lengths.push(
                inside
                    .last()
                    .and_then(|length| length.parse().ok())
                    .unwrap_or(0),
            );
        }
        ty = lengths.into_iter().rfold(ty, Qualified::array);
        match words.peek() {
            Some(_) => None,
            None if is_nested => self.declarator(ty, &mut nested.into_iter().peekable()),
            None => Some(ty),
        }
    }
}

/// Whether a type is one that has no layout: that of a statement, `void`, or a handle.
fn is_opaque(name: &str) -> bool {
    let is_handle =
        name.ends_with("_t") && (name.starts_with("image") || name.starts_with("intel_"));
    let others = [
        "",
        "void",
        "sampler_t",
        "queue_t",
        "clk_event_t",
        "reserve_id_t",
    ];
    is_handle || others.contains(&name) || name.split(' ').any(|word| word == "pipe")
}

/// The words of a type, less the scopes in such as `union f(int)::Outer::(anonymous at ...)`.
fn unscoped(spelling: &str) -> Vec<&str> {
    let (mut words, mut opened, mut closed) = (Vec::new(), Vec::new(), 0);
    let mut rest = tokens(spelling).peekable();
    while let Some(word) = rest.next() {
        if word == ":" && rest.next_if_eq(&":").is_some() {
            let is_unnamed = matches!(words.get(closed + 1), Some(&"unnamed" | &"anonymous"));
            words.truncate(match words.last() {
                Some(&")") => closed.saturating_sub(usize::from(!is_unnamed)),
                _ => words.len().saturating_sub(1),
            });
            continue;
        }
        match word {
            "(" => opened.push(words.len()),
            ")" => closed = opened.pop().unwrap_or(0),
            _ => {}
        }
        words.push(word);
    }
    words
}

/// Applies `word` if it is a qualifier.
fn qualify(ty: &mut Qualified, word: &str) -> bool {
    match word {
        "__global" => ty.space = Some(Space::Global),
        "__constant" => ty.space = Some(Space::Constant),
        "__local" => ty.space = Some(Space::Local),
        "__private" => ty.space = Some(Space::Private),
        "__generic" => ty.space = Some(Space::Generic),
        "volatile" => ty.is_volatile = true,
        "const" | "restrict" | "__restrict" | "__read_only" | "__write_only" | "__read_write" => {}
        _ => return false,
    }
    true
}

/// Takes a bracket and all up to its partner, and returns what is between them.
fn bracketed<'a>(words: &mut Words<'a>) -> Vec<&'a str> {
    let mut depth = 0;
    let is_inside = |word: &&str| {
        depth += i32::from(*word == "(") - i32::from(*word == ")");
        depth > 0
    };
    words.take_while(is_inside).skip(1).collect()
}

fn vector_components(attribute: &[&str]) -> Option<u64> {
    match attribute {
        [
            "(",
            "ext_vector_type" | "__vector_size__",
            "(",
            components,
            ..,
        ] => components.parse().ok(),
        _ => None,
    }
}

/// The declaration of the record or enumeration that a typedef names without qualifiers.
fn tagged_under(raw: &Raw) -> Option<&str> {
    match raw.child("RecordType").or(raw.child("EnumType")) {
        Some(tagged) => Some(&tagged.referenced_decl.as_ref()?.id),
        None => tagged_under(raw.child("ElaboratedType")?),
    }
}

/// The largest that a declaration asks for.
fn alignment(raw: &Raw) -> Option<u64> {
    let attributes = raw.inner.iter().filter(|it| &*it.kind == "AlignedAttr");
    let asked = attributes.map(|it| it.child("ConstantExpr").and_then(Raw::integer));
    asked.map(|bytes| bytes.map_or(16, |it| it as u64)).max()
}
