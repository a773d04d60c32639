//! Reads the tests' own OpenCL C, and panics at anything else.

use super::types::{INT, LONG, UINT, ULONG};
use super::{Form, Function, Node, Space, Type, Word};

const LONG_OPERATORS: &str = "<<= >>= ++ -- << >> <= >= == != && || += -= *= /= %= &= |= ^= ->";
/// From the loosest to the tightest.
const BINARY: [&str; 10] = [
    "||",
    "&&",
    "|",
    "^",
    "&",
    "== !=",
    "< <= > >=",
    "<< >>",
    "+ -",
    "* / %",
];

pub fn functions(text: Word) -> Vec<Function> {
    let mut parser = Parser::new(text);
    std::iter::from_fn(|| (!parser.peek().is_empty()).then(|| parser.function())).collect()
}

pub fn statement(text: Word) -> Node {
    Parser::new(text).statements().remove(0)
}

/// The words that are left, with the next one last.
struct Parser(Vec<Word>);

fn first_word(text: Word) -> Word {
    let is_number = text.starts_with(char::is_numeric);
    let is_inside = |it: char| it.is_alphanumeric() || it == '_' || (is_number && it == '.');
    match text.find(|it| !is_inside(it)).unwrap_or(text.len()) {
        0 => (LONG_OPERATORS.split(' ').find(|it| text.starts_with(it))).unwrap_or(&text[..1]),
        length => &text[..length],
    }
}

fn number(word: Word) -> Form {
    if let Some(digits) = word.strip_suffix('f') {
        return Form::Number(digits.parse::<f32>().unwrap().to_bits().into(), Type::Float);
    }
    let digits = word.trim_end_matches(['u', 'L']);
    let ty = match &word[digits.len()..] {
        "" => INT,
        "u" => UINT,
        "L" => LONG,
        _ => ULONG,
    };
    Form::Number(digits.parse().unwrap(), ty)
}

impl Parser {
    fn new(text: Word) -> Self {
        let mut words = Vec::new();
        for line in text.lines() {
            let mut rest = line.split("//").next().unwrap().trim();
            while !rest.is_empty() {
                let word = first_word(rest);
                words.push(word);
                rest = rest[word.len()..].trim_start();
            }
        }
        words.reverse();
        Self(words)
    }

    fn ahead(&self, count: usize) -> Word {
        self.0.iter().rev().nth(count).unwrap_or(&"")
    }

    fn peek(&self) -> Word {
        self.ahead(0)
    }

    fn take(&mut self) -> Word {
        self.0.pop().expect("more text")
    }

    fn skip(&mut self, word: &str) -> bool {
        self.0.pop_if(|next| *next == word).is_some()
    }

    fn expect(&mut self, word: &str) {
        if !self.skip(word) {
            let next = Vec::from_iter((0..20).map(|it| self.ahead(it)));
            panic!("no `{word}` before `{}`", next.join(" "));
        }
    }

    /// Items with commas between, up to and including `end`.
    fn list<T>(&mut self, end: &str, mut item: impl FnMut(&mut Self) -> T) -> Vec<T> {
        let mut items = Vec::new();
        while !self.skip(end) {
            if !items.is_empty() {
                self.expect(",");
            }
            items.push(item(self));
        }
        items
    }

    fn starts_type(word: &str) -> bool {
        ["global", "constant", "local", "const"].contains(&word) || Type::named(word).is_some()
    }

    /// The space, whether it is `const`, and the type, before any `*`.
    fn specifiers(&mut self) -> (Space, bool, Type) {
        let space = match () {
            _ if self.skip("global") => Space::Global,
            _ if self.skip("constant") => Space::Constant,
            _ if self.skip("local") => Space::Local,
            _ => Space::Private,
        };
        let is_const = self.skip("const");
        (space, is_const, Type::named(self.take()).expect("a type"))
    }

    /// The space of the thing itself, and its type.
    fn pointer(&mut self, (space, is_const, ty): (Space, bool, Type)) -> (Space, Type) {
        if !self.skip("*") {
            return (space, ty);
        }
        let to = ty.kept();
        (
            Space::Private,
            Type::Pointer {
                space,
                is_const,
                to,
            },
        )
    }

    fn type_name(&mut self) -> Type {
        let specifiers = self.specifiers();
        self.pointer(specifiers).1
    }

    fn lengths(&mut self, element: Type) -> Type {
        if !self.skip("[") {
            return element;
        }
        let length = self.take().parse().unwrap();
        self.expect("]");
        Type::Array(self.lengths(element).kept(), length)
    }

    fn function(&mut self) -> Function {
        let (is_kernel, result, name) = (self.skip("kernel"), self.type_name(), self.take());
        self.expect("(");
        Function {
            name,
            is_kernel,
            result,
            parameters: self.list(")", |it| (it.type_name(), it.take())),
            body: self.body(),
        }
    }

    fn body(&mut self) -> Node {
        let mut parts = Vec::new();
        if self.skip("{") {
            while !self.skip("}") {
                parts.extend(self.statements());
            }
        } else {
            parts = self.statements();
        }
        Node {
            form: Form::Block,
            parts,
        }
    }

    /// One statement, or one for each variable that it declares.
    fn statements(&mut self) -> Vec<Node> {
        if !Self::starts_type(self.peek()) {
            return vec![self.statement()];
        }
        let specifiers = self.specifiers();
        self.list(";", |parser| {
            let ((space, element), name) = (parser.pointer(specifiers), parser.take());
            let form = Form::Declare(space, parser.lengths(element), name);
            let value = parser.skip("=").then(|| match parser.skip("{") {
                true => Node {
                    form: Form::List,
                    parts: parser.list("}", Self::assignment),
                },
                false => parser.assignment(),
            });
            Node {
                form,
                parts: value.into_iter().collect(),
            }
        })
    }

    fn condition(&mut self) -> Node {
        self.expect("(");
        self.up_to(")")
    }

    fn up_to(&mut self, end: &str) -> Node {
        let mut parts = self.list(end, Self::assignment).into_iter();
        let first = parts.next().unwrap_or(Form::Nothing.of([]));
        parts.fold(first, |left, right| Form::Binary(",").of([left, right]))
    }

    fn before(&mut self, end: &str, node: Node) -> Node {
        self.expect(end);
        node
    }

    fn statement(&mut self) -> Node {
        if self.peek() == "{" {
            return self.body();
        }
        match self.take() {
            "if" => {
                let mut node = Form::If.of([self.condition(), self.body()]);
                node.parts.extend(self.skip("else").then(|| self.body()));
                node
            }
            "for" => {
                self.expect("(");
                let start = self.statements().remove(0);
                Form::For.of([start, self.up_to(";"), self.up_to(")"), self.body()])
            }
            "while" => Form::While.of([self.condition(), self.body()]),
            "do" => {
                let body = self.body();
                self.expect("while");
                let node = Form::Do.of([body, self.condition()]);
                self.before(";", node)
            }
            "switch" => Form::Switch.of([self.condition(), self.body()]),
            "case" => {
                let value = self.take().parse().unwrap();
                self.before(":", Form::Case(Some(value)).of([]))
            }
            "default" => self.before(":", Form::Case(None).of([])),
            "goto" => {
                let label = self.take();
                self.before(";", Form::Goto(label).of([]))
            }
            "break" => self.before(";", Form::Break.of([])),
            "continue" => self.before(";", Form::Continue.of([])),
            "return" => Form::Return.of([self.up_to(";")]),
            label if self.skip(":") => Form::Label(label).of([]),
            word => {
                self.0.push(word);
                Form::Evaluate.of([self.up_to(";")])
            }
        }
    }

    fn assignment(&mut self) -> Node {
        let left = self.binary(0);
        if self.skip("?") {
            return Form::Choice.of([left, self.up_to(":"), self.assignment()]);
        }
        // Comparisons that end in `=` have been taken by now.
        match self.peek().strip_suffix('=') {
            Some(operator) => {
                self.take();
                Form::Assign(operator).of([left, self.assignment()])
            }
            None => left,
        }
    }

    fn binary(&mut self, level: usize) -> Node {
        let Some(operators) = BINARY.get(level) else {
            return self.unary();
        };
        let mut left = self.binary(level + 1);
        while operators.split(' ').any(|it| it == self.peek()) {
            left = Form::Binary(self.take()).of([left, self.binary(level + 1)]);
        }
        left
    }

    fn unary(&mut self) -> Node {
        let mut node = match self.take() {
            operator @ ("-" | "!" | "~" | "*" | "&" | "++" | "--") => {
                return Form::Prefix(operator).of([self.unary()]);
            }
            "(" if Self::starts_type(self.peek()) => {
                let ty = self.type_name();
                self.expect(")");
                let parts = match matches!(ty, Type::Vector(..)) && self.skip("(") {
                    true => self.list(")", Self::assignment),
                    false => vec![self.unary()],
                };
                return Node {
                    form: Form::Cast(ty),
                    parts,
                };
            }
            "(" => self.up_to(")"),
            word if word.starts_with(char::is_numeric) => number(word).of([]),
            name if self.skip("(") => Node {
                form: Form::Call(name),
                parts: self.list(")", Self::assignment),
            },
            name => Form::Name(name).of([]),
        };
        loop {
            node = match self.peek() {
                "++" | "--" => Form::Postfix(self.take()).of([node]),
                _ if self.skip("[") => Form::Index.of([node, self.up_to("]")]),
                _ if self.skip(".") => Form::Member(self.take()).of([node]),
                _ if self.skip("->") => {
                    Form::Member(self.take()).of([Form::Prefix("*").of([node])])
                }
                _ => return node,
            };
        }
    }
}
