//! The copies of functions, and the calls between them.

use std::collections::{BTreeSet, HashMap};
use std::fmt::Write;

use clamber_clc::tokens;

use super::hook::AccessHook;
use super::numerics::Numerics;
use super::{Body, Writer};
use crate::ids::{InstanceId, UnitId};
use crate::source::{Span, pragma};
use crate::syntax::{Function, Kind, Node, Scope};

/// What a copy leaves out of its function's specifiers.
const DROPPED: [&str; 8] = [
    "static",
    "extern",
    "inline",
    "__inline",
    "__inline__",
    "kernel",
    "__kernel",
    "__attribute__",
];

/// The identifiers that give a function's name. In a copy they must still give the original's.
const OWN_NAMES: [&str; 2] = ["__func__", "__FUNCTION__"];

impl<'a> Writer<'a> {
    fn code_of(&self, function: &Function) -> &'a str {
        &self.units[function.unit].text.code
    }

    /// What stands between the brackets after a function's name.
    pub fn parameter_span(&self, function: &Function) -> Span {
        let code = self.code_of(function);
        let from = function.name_span.end;
        let open = from + code[from..].find('(').unwrap_or(0);
        let mut depth = 0;
        let closes = |c: char| {
            depth += i32::from(c == '(') - i32::from(c == ')');
            depth == 0
        };
        open + 1..open + code[open..].find(closes).unwrap_or(1)
    }

    /// `declarator` with a function's return type around it. `__typeof__` cannot stand in for
    /// this, since NVIDIA's compiler gives it an address space, which a return type must not have.
    fn with_return_type(&self, function: &Function, declarator: &str) -> String {
        let specifiers = &self.code_of(function)[function.span.start..function.name_span.start];
        // The name may be in brackets, to prevent a macro's expansion.
        let specifiers = specifiers.trim_end().trim_end_matches('(');
        let is_pointer = specifiers.contains('*');
        let (mut depth, mut in_attribute) = (0, false);
        let is_kept = |word: &&str| {
            in_attribute =
                *word == "__attribute__" || (in_attribute && (depth > 0 || *word == "("));
            depth += i32::from(*word == "(") - i32::from(*word == ")");
            !in_attribute && !DROPPED.contains(word) && (is_pointer || *word != "const")
        };
        let words: Vec<_> = tokens(specifiers).filter(is_kept).collect();
        if words.is_empty() {
            format!("int {declarator}")
        } else if words.ends_with(&["(", "*"]) {
            // A pointer to an array has the rest of its type after the parameters.
            let rest = &self.code_of(function)[self.parameter_span(function).end + 1..];
            let rest = rest[..rest.find(['{', ';']).unwrap_or(0)].trim();
            let rest = rest.split("__attribute__").next().unwrap_or(rest);
            format!("{} {declarator}{rest}", words.join(" "))
        } else {
            format!("{} {declarator}", words.join(" "))
        }
    }

    /// The head of a copy that is called `name`.
    fn head(&self, function: &Function, name: &str) -> String {
        let linkage = if self.units.len() == 1 { "static " } else { "" };
        let mut parameters = "__private _ck_state *_ck".to_owned();
        if !function.parameters.is_empty() {
            let _ = write!(
                parameters,
                ", {}",
                &self.code_of(function)[self.parameter_span(function)]
            );
        }
        linkage.to_owned() + &self.with_return_type(function, &format!("{name}({parameters})"))
    }

    /// The inside of an instance's braces.
    pub fn body(&mut self, instance: InstanceId, hook: &mut dyn AccessHook) -> String {
        let analysis = self.analysis;
        let function = analysis.function(instance);
        let node = analysis.body(instance);
        let result = self.with_return_type(function, "_ck_result");
        let mut labels = HashMap::<_, (usize, Vec<_>)>::new();
        node.each(&mut |it| match it.kind {
            Kind::Label(label) => labels.entry(label).or_default().0 = it.span.start,
            Kind::Goto(label) => labels.entry(label).or_default().1.push(it),
            _ => {}
        });
        let mut body = Body {
            returns_value: node.any(&mut |it| {
                it.kind == Kind::Return && it.value().is_some_and(|value| value.ty.bytes > 0)
            }),
            labels,
            unit: self.unit_of(instance),
            writer: self,
            hook,
            analysis,
            instance,
            top: String::new(),
            substitutes: HashMap::new(),
            predication: None,
            numerics: Numerics::default(),
        };
        let mut outer: BTreeSet<_> = function.parameters.iter().copied().collect();
        node.each(&mut |it| match it.kind {
            Kind::Variable(index) if analysis.tree.variables[index].scope == Scope::Program => {
                outer.insert(index);
            }
            _ => {}
        });
        analysis.tree.add_first_targets(&mut outer);
        for variable in outer {
            if let Some(setup) = body.hook.at_declaration(variable, &mut body.top) {
                let _ = writeln!(body.top, "{setup};");
            }
        }
        if body.writer.checks.numerics {
            body.begin_numerics(node);
        }
        body.begin_predication(node);
        let text = body.statement(node);
        // A kernel's local variables must stay in its outermost block, and a pragma at its start.
        let inside = &text[1..text.len() - 1];
        let is_leading =
            |line: &&str| line.trim().is_empty() || line.trim().starts_with("#pragma OPENCL");
        let pragmas: usize = inside
            .split_inclusive('\n')
            .take_while(is_leading)
            .map(str::len)
            .sum();
        let (mut top, mut end) = (std::mem::take(&mut body.top), "");
        if body.predication.is_some() && body.returns_value {
            let _ = writeln!(top, "{result};");
            end = "return _ck_result;";
        }
        let enter = if instance == InstanceId::KERNEL {
            "_CK_ENTER\n"
        } else {
            ""
        };
        let closing = body.closing_barrier();
        format!(
            "{}\n{enter}{top}{}\n{closing}{end}",
            &inside[..pragmas],
            &inside[pragmas..]
        )
    }

    /// Pragmas that restore the packing and the contraction at a function, for its copy.
    pub fn contraction(&self, function: &Function) -> String {
        const STARTS: [&str; 3] = [
            "OPENCL FP_CONTRACT",
            "STDC FP_CONTRACT",
            "clang fp contract",
        ];
        let text = &self.units[function.unit].text;
        let is_outside = |at: usize| {
            let mut all = self.analysis.tree.functions.iter();
            !all.any(|it| it.unit == function.unit && it.span.contains(&at))
        };
        let sets_contraction = |&(at, line): &(usize, &str)| {
            let words = || tokens(pragma(line).unwrap_or_default());
            let is_it = |start: &&str| words().take(tokens(start).count()).eq(tokens(start));
            STARTS.iter().any(is_it) && is_outside(at)
        };
        let lines = text.code.match_indices("#pragma");
        let lines = lines.map(|(at, _)| (at, text.code[at..].lines().next().unwrap_or_default()));
        let settings: Vec<_> = lines.filter(sets_contraction).collect();
        let contraction = match settings.iter().rfind(|it| it.0 < function.span.start) {
            Some((_, line)) => line,
            None if settings.is_empty() => "",
            None => "#pragma OPENCL FP_CONTRACT DEFAULT",
        };
        text.packing.pragma(function.span.start) + contraction
    }

    /// Writes an instance's copy for the current path, unless there is one like it, and returns its
    /// name.
    fn copy(&mut self, instance: InstanceId, hook: &mut dyn AccessHook) -> String {
        if let Some(name) = self.names.get(&(instance, self.sites.path)) {
            return name.clone();
        }
        let index = self.analysis.calls.instances[instance].function;
        let function = &self.analysis.tree.functions[index];
        let body = self.body(instance, hook);
        let next = self.copies.len();
        let number = *self.copies.entry(format!("{index} {body}")).or_insert(next);
        let name = format!("_ck_{}_{number}", function.name);
        if number == next {
            // The state stays in registers only if every function that takes it is inlined.
            let calls = &self.analysis.calls;
            let inline = match calls.synchronises(instance) {
                _ if self.units.len() > 1 => "",
                false if self.checks.numerics => "_CK_HELPER_LINKAGE ",
                false if calls.instances.len() > 64 => "",
                _ => "__attribute__((always_inline)) ",
            };
            let (pragma, head) = (self.contraction(function), self.head(function, &name));
            let mut text = format!("{pragma}\n{inline}{head} {{\n{body}\n}}\n");
            for own in OWN_NAMES.iter().filter(|own| body.contains(*own)) {
                text = format!("#define {own} \"{}\"\n{text}#undef {own}\n", function.name);
            }
            self.texts[function.unit] += &text;
        }
        self.names.insert((instance, self.sites.path), name.clone());
        name
    }

    /// Writes the kernel around its new `body`. The tool defines `_CK_ENTER` and `_CK_LEAVE`, which
    /// set up and tear down `_ck`, in `macros`. It also supplies the type `_ck_state`, its own
    /// parameters as `_CK_HIDDEN`, and any attributes as `_CK_GROUP_SHAPE`.
    pub fn write_kernel(&mut self, macros: &str, body: &str) {
        let kernel = self.analysis.function(InstanceId::KERNEL);
        let code = &self.units[kernel.unit].text.code;
        let parameters = self.parameter_span(kernel);
        let own = match kernel.parameters.len() {
            0 => String::new(),
            _ => format!("{}, ", &code[parameters.clone()]),
        };
        let before = &code[kernel.span.start..parameters.start];
        let after = &code[parameters.end..self.analysis.body(InstanceId::KERNEL).span.start];
        let pragma = self.contraction(kernel);
        let _ = write!(
            self.texts[kernel.unit],
            "{pragma}\n{macros}_CK_GROUP_SHAPE {before}{own}_CK_HIDDEN{after}{{\n{body}\n_ck_last: _CK_LEAVE;\n}}\n"
        );
    }

    /// One unit's text: the original with its functions cut to prototypes, and then the copies.
    pub fn unit_text(&self, unit: UnitId) -> String {
        let mut text = String::new();
        let functions = &self.analysis.tree.functions;
        let (code, mut done) = (&self.units[unit].text.code, 0);
        let kernel = self.analysis.function(InstanceId::KERNEL);
        for function in functions
            .iter()
            .filter(|it| it.unit == unit && !it.span.is_empty())
        {
            let cut = match &function.body {
                _ if function.symbol == kernel.symbol => function.span.clone(),
                Some(body) => body.span.clone(),
                None => continue,
            };
            let _ = write!(text, "{};", &code[done..cut.start]);
            done = cut.end;
        }
        format!("{text}{}\n{}", &code[done..], self.texts[unit])
    }
}

impl<'a> Body<'a, '_> {
    pub fn call(&mut self, call: &'a Node) -> String {
        let (Kind::Call(declaration), Some(callee)) =
            (&call.kind, self.analysis.calls.callee(self.instance, call))
        else {
            return self.spliced(call);
        };
        let caller = self.writer.sites.path;
        self.writer.sites.path = self.writer.paths.enter(caller, call.id);
        let name = self.writer.copy(callee, self.hook);
        self.writer.sites.path = caller;
        let declared = &self.analysis.tree.functions[*declaration];
        if self.analysis.function(callee).unit != declared.unit {
            let head = self.writer.head(declared, &name);
            let _ = writeln!(self.writer.texts[declared.unit], "{head};");
        }
        let arguments = call
            .arguments()
            .iter()
            .map(|it| format!(", {}", self.expression(it)));
        format!("{name}(_ck{})", arguments.collect::<String>())
    }
}
