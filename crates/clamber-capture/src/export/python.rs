//! Writes a launch as a PyOpenCL program.

use super::{Check, Export, Source, listed, section};
use crate::difference::brief;
use crate::{Access, Image, Memory, Number, Value, View};

fn part(name: &str) -> &'static str {
    section(include_str!("python.template"), "#: ", name)
}

fn string(text: &str) -> String {
    let escaped = |it: char| match it {
        '"' | '\\' => format!("\\{it}"),
        '\n' => "\\n".into(),
        ' '..='~' => it.into(),
        _ => format!("\\U{:08x}", it as u32),
    };
    format!("\"{}\"", String::from_iter(text.chars().map(escaped)))
}

fn tuple(numbers: Option<&[usize]>) -> String {
    numbers.map_or("None".into(), |it| {
        format!("({}{})", listed(it), if it.len() == 1 { "," } else { "" })
    })
}

fn flags(memory: &Memory) -> &'static str {
    match memory.access {
        Access::ReadWrite => "cl.mem_flags.READ_WRITE",
        Access::ReadOnly => "cl.mem_flags.READ_ONLY",
        Access::WriteOnly => "cl.mem_flags.WRITE_ONLY",
    }
}

fn image(memory: &Memory, image: &Image, buffer: Option<String>) -> String {
    let [kind, order, channel] = image.constants().unwrap_or_default().map(|it| it.0);
    let format = format!(
        "cl.ImageFormat(cl.channel_order.{}, cl.channel_type.{})",
        &order[3..],
        &channel[3..]
    );
    let more = match buffer {
        Some(buffer) => format!(", buffer={buffer}"),
        None if kind.ends_with("ARRAY") => ", is_array=True".into(),
        None => String::new(),
    };
    format!(
        "cl.create_image(context, {}, {format}, {}{more})",
        flags(memory),
        tuple(Some(&image.size))
    )
}

impl Export {
    fn python_program(&self) -> Vec<String> {
        if let Some(file) = self.binary() {
            let binary = format!("open({}, \"rb\").read()", string(file));
            return vec![format!(
                "program = cl.Program(context, [queue.device], [{binary}]).build()"
            )];
        }
        let (mut lines, mut objects) = (Vec::new(), Vec::new());
        for (index, (source, options)) in self.units.iter().enumerate() {
            let text = match source {
                Source::File(file) => format!("open({}, encoding=\"utf-8\").read()", string(file)),
                Source::Text(text) => format!(
                    "(\n{})",
                    String::from_iter(
                        text.split_inclusive('\n')
                            .map(|it| format!("    {}\n", string(it)))
                    )
                ),
            };
            let (name, step) = match self.link_options {
                Some(_) => (format!("unit{}", index + 1), "compile"),
                None => ("program".into(), "build"),
            };
            // PyOpenCL takes a list as it is, and would read the quotes in a string.
            lines.extend([
                format!("source = {text}"),
                format!(
                    "{name} = cl.Program(context, source).{step}([{}])",
                    string(options)
                ),
            ]);
            objects.push(name);
        }
        let link = |options: &String| {
            format!(
                "program = cl.link_program(context, [{}], [{}])",
                objects.join(", "),
                string(options)
            )
        };
        lines.extend(self.link_options.as_ref().map(link));
        lines
    }

    /// Bytes in which pointers have been moved to this process's addresses, or back.
    fn python_moved(&self, bytes: String, places: &str) -> String {
        if self.shared().next().is_some() {
            format!("moved({bytes}, {places})")
        } else {
            bytes
        }
    }

    /// The memory as the source or the target of `enqueue_copy`, and what else that needs.
    fn python_target(&self, index: usize) -> (String, String) {
        let (memory, variable) = (&self.launch.memory[index], &self.variables[index]);
        match (&memory.image, memory.address) {
            (Some(it), _) => (
                variable.clone(),
                format!(
                    ", origin={}, region={}",
                    tuple(Some(&vec![0; it.size.len()])),
                    tuple(Some(&it.size))
                ),
            ),
            (None, Some(_)) => (format!("cl.SVM({variable})"), String::new()),
            (None, None) => (variable.clone(), String::new()),
        }
    }

    fn python_memory(&self) -> Vec<String> {
        let all = self.launch.memory.iter().zip(&self.variables);
        let mut lines =
            Vec::from_iter(
                all.map(|(memory, variable)| match (&memory.image, memory.address) {
                    (Some(it), _) => format!("{variable} = {}", image(memory, it, None)),
                    (None, Some(_)) => format!(
                        "{variable} = cl.csvm_empty(context, {}, np.uint8)",
                        memory.bytes
                    ),
                    (None, None) => format!(
                        "{variable} = cl.Buffer(context, {}, {})",
                        flags(memory),
                        memory.bytes
                    ),
                }),
            );
        let places = self.shared().map(|(variable, address, bytes)| {
            format!("({address:#x}, {bytes}, {variable}.ctypes.data)")
        });
        let places = Vec::from_iter(places).join(", ");
        if !places.is_empty() {
            lines.extend([
                format!("here = [{places}]"),
                "back = [(to, size, start) for start, size, to in here]".into(),
            ]);
        }
        for (index, memory) in self.launch.memory.iter().enumerate() {
            let (target, more) = self.python_target(index);
            let input = self.python_moved(format!("load({})", string(&memory.before.file)), "here");
            lines.push(format!("cl.enqueue_copy(queue, {target}, {input}{more})"));
        }
        lines
    }

    fn python_buffer(&self, view: View) -> String {
        let (memory, variable) = (
            &self.launch.memory[view.memory],
            &self.variables[view.memory],
        );
        let whole = match memory.address {
            Some(_) => format!("cl.Buffer(context, cl.mem_flags.USE_HOST_PTR, hostbuf={variable})"),
            None => variable.clone(),
        };
        match view.bytes == memory.bytes {
            true => whole,
            false => format!("{whole}.get_sub_region({}, {})", view.offset, view.bytes),
        }
    }

    fn python_value(&self, value: &Value) -> String {
        let bytes = value.bytes().unwrap_or_default();
        match value {
            Value::Number { element, .. } => match element.read(&bytes) {
                Number::Float(it) if !it.is_finite() => format!("np.{}(\"{it}\")", element.name()),
                _ => format!("np.{}({})", element.name(), element.show(&bytes)),
            },
            Value::Bytes { hex } => {
                let bytes = format!(
                    "np.frombuffer(bytes.fromhex(\"{}\"), np.uint8)",
                    hex::encode(hex)
                );
                self.python_moved(bytes, "here")
            }
            Value::Local { bytes } => format!("cl.LocalMemory({bytes})"),
            Value::Null => "None".into(),
            Value::Buffer(view) => self.python_buffer(*view),
            Value::Image { memory } => self.variables[*memory].clone(),
            Value::BufferImage { view, image: it } => image(
                &self.launch.memory[view.memory],
                it,
                Some(self.python_buffer(*view)),
            ),
            Value::Sampler(it) => format!(
                "cl.Sampler(context, {}, cl.addressing_mode.{}, cl.filter_mode.{})",
                if it.is_normalized { "True" } else { "False" },
                it.addressing()
                    .unwrap_or_default()
                    .0
                    .trim_start_matches("CL_ADDRESS_"),
                if it.is_linear { "LINEAR" } else { "NEAREST" },
            ),
            Value::Pointer { memory, offset } => {
                format!("cl.SVM({}[{offset}:])", self.variables[*memory])
            }
        }
    }

    fn python_checks(&self) -> Vec<String> {
        let mut lines = vec!["differing = 0".to_owned()];
        for (index, file, checks) in &self.outputs {
            let (source, more) = self.python_target(*index);
            lines.push(format!(
                "saved, found = load({}), np.empty({}, np.uint8)",
                string(file),
                self.launch.memory[*index].bytes
            ));
            lines.push(format!("cl.enqueue_copy(queue, found, {source}{more})"));
            for Check {
                name,
                column,
                bounds,
            } in checks
            {
                let (run, stride) = (column.run, column.stride);
                let place = match run.offset == 0 && run.count * run.scalar.bytes() == stride {
                    true => String::new(),
                    false => format!(
                        ", offset={}, count={}, stride={stride}",
                        run.offset, run.count
                    ),
                };
                let (found, dtype) = (self.python_moved("found".into(), "back"), run.scalar.name());
                let (name, rtol, atol) =
                    (string(name), brief(bounds.relative), brief(bounds.absolute));
                lines.push(format!("differing += compare({name}, {found}, saved, np.{dtype}, rtol={rtol}, atol={atol}{place})"));
            }
        }
        lines
    }
}

/// The program's text.
pub fn python(export: &Export) -> String {
    let (launch, range) = (&export.launch, &export.launch.range);
    let mut lines = export.python_program();
    lines.extend([
        format!("kernel = cl.Kernel(program, {})", string(&launch.kernel)),
        String::new(),
    ]);
    lines.extend(export.python_memory());
    lines.push("arguments = [".into());
    lines.extend(launch.arguments.iter().map(|it| {
        format!(
            "    ({}, {}),",
            string(&it.name),
            export.python_value(&it.value)
        )
    }));
    lines.extend(
        [
            "]",
            "for index, (_, value) in enumerate(arguments):",
            "    kernel.set_arg(index, value)",
        ]
        .map(String::from),
    );
    let [global, local, offset] = [
        Some(&range.global_size[..]),
        range.local_size.as_deref(),
        range.global_offset.as_deref(),
    ]
    .map(tuple);
    lines.extend([
        format!("cl.enqueue_nd_range_kernel(queue, kernel, {global}, {local}, {offset}).wait()"),
        String::new(),
    ]);
    let end = match launch.unfinished {
        Some(_) => {
            "print(\"the kernel has ended; there is no saved output to compare with\")\n".into()
        }
        None => format!("{}\n{}", export.python_checks().join("\n"), part("end")),
    };
    let constants = format!(
        "FOLDER = {}\nDEVICE = {}\n",
        string(&export.folder),
        string(&launch.device.name)
    );
    let moved = if export.shared().next().is_some() {
        part("moved")
    } else {
        ""
    };
    [
        part("head"),
        &constants,
        part("helpers"),
        moved,
        part("start"),
        &lines.join("\n"),
        "\n",
        &end,
    ]
    .concat()
}
