//! The names that a small source puts at file scope, if they can be found from its tokens alone.
//!
//! This errs towards `None`. A source that is refused is only built alone, while a name that is
//! missed could let one source's declaration serve another.

use std::collections::{BTreeSet, HashMap, HashSet};

use clamber_clc::{
    Flag, Scanner, is_attribute, is_name, parse_well_formed_options, plain_logical_lines, tokens,
};

use super::PREFIX;
use crate::Unit;

/// Merging saves a fixed cost for each build, which matters little beside a longer source's own.
const MAX_BYTES: usize = 16 << 10;

/// Words by which a source can see or bypass its own names, or affect what follows it.
const REFUSED: [&str; 20] = [
    "overloadable",
    "__overloadable__",
    "alias",
    "asm",
    "__asm",
    "__asm__",
    "main",
    "_Pragma",
    "__func__",
    "__FUNCTION__",
    "__PRETTY_FUNCTION__",
    "__COUNTER__",
    "__FILE__",
    "__FILE_NAME__",
    "__BASE_FILE__",
    "__builtin_FILE",
    "__builtin_FUNCTION",
    "#",
    "$",
    "\\",
];

const TAGS: [&str; 3] = ["struct", "union", "enum"];

#[derive(Debug, Default)]
pub(crate) struct FileScope {
    /// Functions, variables, types, tags and enumerators.
    pub declared: BTreeSet<String>,
    /// The macros that it defines or undefines.
    pub macros: BTreeSet<String>,
    /// The extensions that it enables, which stay enabled for what follows.
    pub extensions: BTreeSet<String>,
}

type Words<'a> = Vec<&'a str>;

/// Collects the names from a source's directives, and then from its code.
#[derive(Default)]
struct FileScopeBuilder<'a> {
    scope: FileScope,
    /// All that follows each macro's name, in all of its definitions.
    bodies: HashMap<&'a str, Words<'a>>,
    /// Words in conditions and attributes, whose meaning a renaming would change.
    fixed: Words<'a>,
    /// The depth of brackets at each open `#if`.
    conditionals: Vec<usize>,
}

fn require(condition: bool) -> Option<()> {
    condition.then_some(())
}

/// How many brackets are open after `word`.
fn depth_after(depth: usize, word: &str) -> Option<usize> {
    match word {
        "(" | "[" | "{" => Some(depth + 1),
        ")" | "]" | "}" => depth.checked_sub(1),
        _ => Some(depth),
    }
}

impl FileScope {
    pub fn of(unit: &Unit) -> Option<Self> {
        require(unit.bytes() <= MAX_BYTES)?;
        let files = unit
            .files
            .iter()
            .map(|file| plain_logical_lines(&file.text));
        let files: Option<Vec<_>> = files.collect();
        let code = files?.join("\n");
        require(!code.contains(PREFIX) && !code.contains('\0'))?;
        let options = unit.options.join(" ");
        // clang holds back some warnings about names that come from macros, as renamed ones do.
        require(
            !["++", "-include", "-Werror"]
                .iter()
                .any(|it| options.contains(it)),
        )?;
        let options = parse_well_formed_options(&options)?;

        let mut builder = FileScopeBuilder::default();
        for option in options.iter().filter(|it| it.flag == Some(Flag::Define)) {
            let (name, body) = option.value.split_once('=').unwrap_or((&option.value, "1"));
            builder.define(&Vec::from_iter(tokens(name).chain(tokens(body))))?;
        }
        let given = Vec::from_iter(builder.bodies.keys().copied());
        let scope = builder.read(&Scanner::new(&code))?;
        require(!given.iter().any(|name| scope.macros.contains(*name)))?;
        Some(scope)
    }
}

/// Whether a declaration could begin after `code`, if no bracket is open.
fn ends_declaration(code: &[&str]) -> bool {
    matches!(code.last(), None | Some(&(";" | "}")))
}

impl<'a> FileScopeBuilder<'a> {
    fn read(mut self, scanner: &Scanner<'a>) -> Option<FileScope> {
        let code = &scanner.tokens[..];
        require(!code.iter().any(|word| REFUSED.contains(word)))?;
        let (mut depth, mut start) = (0, 0);
        for directive in &scanner.directives {
            let before = &code[..directive.position];
            depth = before[start..]
                .iter()
                .copied()
                .try_fold(depth, depth_after)?;
            start = before.len();
            self.directive(&directive.tokens, before, depth)?;
        }
        require(code[start..].iter().copied().try_fold(depth, depth_after)? == 0)?;
        require(self.conditionals.is_empty() && ends_declaration(code))?;
        self.finish(code)
    }

    /// `depth` brackets are open at the end of the code `before` it.
    fn directive(&mut self, words: &[&'a str], before: &[&str], depth: usize) -> Option<()> {
        match *words {
            [] | ["error" | "warning", ..] => {}
            ["pragma", "unroll" | "nounroll", ..] => require(depth > 0)?,
            ["pragma", "OPENCL", "EXTENSION", name, ":", "enable"] => {
                self.scope.extensions.insert(name.into());
            }
            ["define" | "undef", ref definition @ ..] => {
                self.define(definition)?;
                self.scope.macros.insert(definition[0].into());
            }
            [
                word @ ("if" | "ifdef" | "ifndef" | "elif" | "else" | "endif"),
                ref rest @ ..,
            ] => {
                // Both sides of a conditional are read, so each must be whole.
                require(depth > 0 || ends_declaration(before))?;
                if !word.starts_with("if") {
                    require(self.conditionals.pop()? == depth)?;
                }
                if word != "endif" {
                    self.conditionals.push(depth);
                }
                require(!rest.iter().any(|word| word.starts_with("__has_")))?;
                self.fixed.extend(rest);
            }
            _ => return None,
        }
        Some(())
    }

    fn define(&mut self, definition: &[&'a str]) -> Option<()> {
        let (name, body) = definition.split_first()?;
        let is_refused = |word: &&str| REFUSED.contains(word) || TAGS.contains(word);
        require(is_name(name) && name.is_ascii() && !definition.iter().any(is_refused))?;
        require(body.iter().copied().try_fold(0, depth_after)? == 0)?;
        let body = self.without_attributes(body)?;
        self.bodies.entry(name).or_default().extend(body);
        Some(())
    }

    fn without_attributes(&mut self, words: &[&'a str]) -> Option<Words<'a>> {
        let mut kept = Vec::with_capacity(words.len());
        let mut words = words.iter().copied();
        while let Some(word) = words.next() {
            if !is_attribute(word) {
                kept.push(word);
                continue;
            }
            require(words.next()? == "(")?;
            let mut depth = 1;
            while depth > 0 {
                let word = words.next()?;
                depth = depth_after(depth, word)?;
                self.fixed.push(word);
            }
        }
        Some(kept)
    }

    fn finish(mut self, code: &[&'a str]) -> Option<FileScope> {
        let code = self.without_attributes(code)?;
        let mut fixed = HashSet::new();
        while let Some(word) = self.fixed.pop() {
            if fixed.insert(word) {
                self.fixed
                    .extend(self.bodies.get(word).into_iter().flatten());
            }
        }
        for name in self.declarators(&code)?.into_iter().chain(tagged(&code)?) {
            require(name.is_ascii() && !name.starts_with('_'))?;
            require(!self.bodies.contains_key(name) && !fixed.contains(name))?;
            self.scope.declared.insert(name.into());
        }
        Some(self.scope)
    }

    /// The words outside all brackets and initialisers that stand where a declared name would.
    fn declarators(&self, code: &[&'a str]) -> Option<Words<'a>> {
        let (mut names, mut types) = (Vec::new(), HashSet::new());
        let (mut depth, mut is_value, mut is_typedef, mut previous) = (0, false, false, "");
        for (position, &word) in code.iter().enumerate() {
            let next = code.get(position + 1).copied().unwrap_or_default();
            if depth == 0 {
                match word {
                    "=" => is_value = true,
                    "," => is_value = false,
                    ";" => (is_value, is_typedef) = (false, false),
                    "typedef" => is_typedef = true,
                    // A name inside brackets, as in `real (*rows)[3]`, would be missed.
                    "(" if !is_value => require(is_name(previous) && !types.contains(previous))?,
                    _ if !is_value
                        && is_name(word)
                        && matches!(next, "(" | "[" | "," | ";" | "=") =>
                    {
                        if is_typedef || TAGS.contains(&previous) {
                            types.insert(word);
                        }
                        names.push(word);
                    }
                    _ => require(self.declares_nothing(word, is_value))?,
                }
            }
            depth = depth_after(depth, word)?;
            if depth == 0 && word == ")" && !is_value {
                require(matches!(next, "{" | ";" | ","))?;
            }
            previous = word;
        }
        Some(names)
    }

    /// Whether `word`, if it is a macro, stands for no more than part of a type or of a value.
    fn declares_nothing(&self, word: &str, is_value: bool) -> bool {
        let mut body = self.bodies.get(word).into_iter().flatten();
        body.all(|&part| match part {
            ";" | "," | "=" | "[" | "{" | "typedef" => false,
            "(" => is_value,
            _ => !self.bodies.contains_key(part),
        })
    }
}

/// Tags and enumerators, which have file scope even inside a struct.
fn tagged<'a>(code: &[&'a str]) -> Option<Words<'a>> {
    let mut names = Vec::new();
    for (position, word) in code.iter().enumerate() {
        if !TAGS.contains(word) {
            continue;
        }
        let mut rest = code[position + 1..].iter().copied().peekable();
        names.extend(rest.next_if(|word| is_name(word)));
        if *word != "enum" {
            continue;
        }
        match rest.next()? {
            "{" => {}
            ":" => return None,
            _ => continue,
        }
        let (mut depth, mut is_value) = (1, false);
        while depth > 0 {
            let word = rest.next()?;
            match word {
                "=" | "," if depth == 1 => is_value = word == "=",
                _ if !is_value && is_name(word) => names.push(word),
                _ => {}
            }
            depth = depth_after(depth, word)?;
        }
    }
    Some(names)
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::File;

    fn scope(text: &str) -> Option<FileScope> {
        FileScope::of(&Unit {
            files: vec![File {
                name: "a.cl".into(),
                text: text.into(),
            }],
            options: vec!["-D GIVEN=given".into()],
            ..Unit::default()
        })
    }

    #[test]
    fn every_kind_of_name_is_found() {
        let text = "#define REAL float\n#undef min\n#define TWICE(x) (2 * (x))\n\
            #define INLINE inline __attribute__((always_inline))\n\
            typedef struct __attribute__((packed)) a { enum { b, c = b + 1, d } kind; } e, *f;\n\
            typedef REAL g __attribute__((ext_vector_type(2)));\n\
            constant REAL h[2] = { 1, M_PI_F }, i = sizeof(e); // int no;\n\
            #ifdef FAST\nINLINE REAL j(REAL x);\n#else\nREAL k(REAL x) { return TWICE(x); }\n#endif\n\
            kernel __attribute__((reqd_work_group_size(1, 1, 1))) void l\\\nm(global e* out) {}";
        let scope = scope(text).unwrap();
        let join = |names: BTreeSet<String>| Vec::from_iter(names).join(" ");
        assert_eq!(join(scope.declared), "a b c d e f g h i j k lm");
        assert_eq!(join(scope.macros), "INLINE REAL TWICE min");
    }

    #[test]
    fn sources_that_could_hide_a_name_or_reach_others_are_refused() {
        for text in [
            "void f() {",
            "void f() {} }",
            "void f() {} static",
            "void f() {} /* open",
            "void f() <% %>",
            "#if 1\nvoid f() {}",
            "#endif",
            "#if A\nvoid f() {\n#else\nvoid g() {\n#endif\n}",
            "#if A\nconstant int x\n#else\nconstant int y\n#endif\n= 1;",
            "#define END } void g() {\nvoid f() { END }",
            "#define MAKE(n) void n() {}\nMAKE(f)",
            "#define ALL void f() {}\nALL void g() {}",
            "#define NAME f\nvoid NAME() {}",
            "void GIVEN() {}",
            "#define QUOTE(x) #x",
            "#define LIST a, b\nenum { LIST };",
            "void f() {}\n#ifndef f\n#endif",
            "constant float (*constant rows)[3] = 0;",
            "int packed() { return 1; } struct __attribute__((packed)) s { int x; };",
            "void f() { printf(__func__); }",
            "__attribute__((overloadable)) int max(int x) { return x; }",
            "#pragma OPENCL FP_CONTRACT OFF",
            "#pragma unroll",
            "#include \"a.h\"",
            "#line 7",
            "#define GIVEN 2",
            "typedef int T; T (f(int x)) { return x; }",
            "struct s { int x; }; struct s (f(struct s x)) { return x; }",
            "#define HAS defined(f)\nvoid f() {}\n#if HAS\n#endif",
            "#define P packed\nconstant int packed = 1; struct __attribute__((P)) s { int x; };",
        ] {
            assert!(scope(text).is_none(), "{text}");
        }
    }
}
