//! Writes a launch as a C program.

use super::{Check, Export, Source, listed, section};
use crate::difference::brief;
use crate::{Access, Image, Memory, Number, Scalar, Value, View};

/// C has no half precision, so such numbers are compared by their bits. This is a hundredth or less.
const HALF_STEPS: &str = "10";

fn part(name: &str) -> &'static str {
    section(include_str!("c.template"), "//: ", name)
}

fn string(text: &str) -> String {
    let escaped = |it: u8| match it {
        // Two question marks could begin a trigraph.
        b'"' | b'\\' | b'?' => format!("\\{}", it as char),
        b'\n' => "\\n".into(),
        b' '..=b'~' => (it as char).into(),
        _ => format!("\\{it:03o}"),
    };
    format!("\"{}\"", String::from_iter(text.bytes().map(escaped)))
}

fn sizes(numbers: Option<&[usize]>) -> String {
    numbers.map_or("NULL".into(), |it| format!("(size_t[]){{{}}}", listed(it)))
}

fn type_name(scalar: Scalar) -> String {
    match scalar {
        Scalar::Float16 => "uint16_t".into(),
        Scalar::Float32 => "float".into(),
        Scalar::Float64 => "double".into(),
        _ => format!("{}_t", scalar.name()),
    }
}

fn flags(memory: &Memory) -> &'static str {
    match memory.access {
        Access::ReadWrite => "CL_MEM_READ_WRITE",
        Access::ReadOnly => "CL_MEM_READ_ONLY",
        Access::WriteOnly => "CL_MEM_WRITE_ONLY",
    }
}

/// The statement that makes an image.
fn image(variable: &str, memory: &Memory, image: &Image, buffer: Option<String>) -> String {
    let [kind, order, channel] = image.constants().unwrap_or_default().map(|it| it.0);
    let mut names = ["width", "height", "depth"];
    if kind.ends_with("ARRAY") {
        names[image.size.len() - 1] = "array_size";
    }
    let sides = String::from_iter(
        names
            .iter()
            .zip(&image.size)
            .map(|(name, side)| format!(", .image_{name} = {side}")),
    );
    let buffer = buffer
        .map(|it| format!(", .buffer = {it}"))
        .unwrap_or_default();
    format!(
        "MAKE(cl_mem {variable} = clCreateImage(context, {}, &(cl_image_format){{{order}, {channel}}},\n        \
         &(cl_image_desc){{.image_type = {kind}{sides}{buffer}}}, NULL, &status));",
        flags(memory)
    )
}

impl Export {
    fn c_program(&self) -> Vec<String> {
        let build = |name: &str, options: &str| {
            format!(
                "built(clBuildProgram({name}, 1, &device, {}, NULL, NULL), {name});",
                string(options)
            )
        };
        if let Some(file) = self.binary() {
            return vec![
                format!("text = load({}, &size);", string(file)),
                "MAKE(cl_program program = clCreateProgramWithBinary(context, 1, &device, &size, (const unsigned char **)&text, NULL, &status));".into(),
                build("program", ""),
            ];
        }
        let (mut lines, mut objects) = (Vec::new(), Vec::new());
        for (index, (source, options)) in self.units.iter().enumerate() {
            lines.push(match source {
                Source::File(file) => format!("text = load({}, &size);", string(file)),
                Source::Text(text) => {
                    let lines = String::from_iter(
                        text.split_inclusive('\n')
                            .map(|it| format!("\n        {}", string(it))),
                    );
                    format!("text = \"\"{lines};\n    size = strlen(text);")
                }
            });
            let name = if self.link_options.is_some() {
                format!("unit{}", index + 1)
            } else {
                "program".into()
            };
            lines.push(format!("MAKE(cl_program {name} = clCreateProgramWithSource(context, 1, &text, &size, &status));"));
            lines.push(match self.link_options {
                Some(_) => format!("built(clCompileProgram({name}, 1, &device, {}, 0, NULL, NULL, NULL, NULL), {name});", string(options)),
                None => build(&name, options),
            });
            objects.push(name);
        }
        let link = |options: &String| {
            format!(
                "MAKE(cl_program program = clLinkProgram(context, 1, &device, {}, {}, (cl_program[]){{{}}}, NULL, NULL, &status));",
                string(options),
                objects.len(),
                objects.join(", ")
            )
        };
        lines.extend(self.link_options.as_ref().map(link));
        lines
    }

    /// Bytes in which pointers have been moved to this process's addresses, or back.
    fn c_moved(&self, data: String, bytes: usize, is_back: bool) -> String {
        if self.shared().next().is_some() {
            format!("moved({data}, {bytes}, {})", u8::from(is_back))
        } else {
            data
        }
    }

    /// The statement that copies all of a memory to or from the host.
    fn c_transfer(&self, index: usize, host: &str, is_read: bool) -> String {
        let (memory, variable) = (&self.launch.memory[index], &self.variables[index]);
        let (verb, bytes) = (if is_read { "Read" } else { "Write" }, memory.bytes);
        let call = match (&memory.image, memory.address) {
            (Some(image), _) => {
                let region = sizes(Some(
                    &[0, 1, 2].map(|it| image.size.get(it).copied().unwrap_or(1)),
                ));
                format!(
                    "{verb}Image(queue, {variable}, CL_TRUE, (size_t[3]){{0}}, {region}, 0, 0, {host}"
                )
            }
            (None, Some(_)) if is_read => {
                format!("SVMMemcpy(queue, CL_TRUE, {host}, {variable}, {bytes}")
            }
            (None, Some(_)) => format!("SVMMemcpy(queue, CL_TRUE, {variable}, {host}, {bytes}"),
            (None, None) => format!("{verb}Buffer(queue, {variable}, CL_TRUE, 0, {bytes}, {host}"),
        };
        format!("DO(clEnqueue{call}, 0, NULL, NULL));")
    }

    fn c_memory(&self) -> Vec<String> {
        let all = self.launch.memory.iter().zip(&self.variables);
        let mut lines =
            Vec::from_iter(
                all.map(|(memory, variable)| match (&memory.image, memory.address) {
                    (Some(it), _) => image(variable, memory, it, None),
                    (None, Some(_)) => format!(
                        "char *{variable} = clSVMAlloc(context, CL_MEM_READ_WRITE, {}, 0);",
                        memory.bytes
                    ),
                    (None, None) => format!(
                        "MAKE(cl_mem {variable} = clCreateBuffer(context, {}, {}, NULL, &status));",
                        flags(memory),
                        memory.bytes
                    ),
                }),
            );
        for (index, (variable, address, bytes)) in self.shared().enumerate() {
            lines.push(format!("memcpy(places[{index}], (uint64_t[]){{{address:#x}, (uintptr_t){variable}, {bytes}}}, sizeof *places);"));
        }
        for (index, memory) in self.launch.memory.iter().enumerate() {
            let input = format!("array({}, {})", string(&memory.before.file), memory.bytes);
            lines.push(self.c_transfer(index, &self.c_moved(input, memory.bytes, false), false));
        }
        lines
    }

    /// The variable of a buffer, after any statements that make it.
    fn c_buffer(&self, index: usize, view: View, lines: &mut Vec<String>) -> String {
        let (memory, mut name) = (
            &self.launch.memory[view.memory],
            self.variables[view.memory].clone(),
        );
        if memory.address.is_some() {
            lines.push(format!("MAKE(cl_mem buffer{index} = clCreateBuffer(context, CL_MEM_USE_HOST_PTR, {}, {name}, &status));", memory.bytes));
            name = format!("buffer{index}");
        }
        if view.bytes != memory.bytes {
            lines.push(format!(
                "MAKE(cl_mem part{index} = clCreateSubBuffer({name}, 0, CL_BUFFER_CREATE_TYPE_REGION, &(cl_buffer_region){{{}, {}}}, &status));",
                view.offset, view.bytes
            ));
            name = format!("part{index}");
        }
        name
    }

    fn c_argument(&self, index: usize, value: &Value, lines: &mut Vec<String>) {
        let handle = |name: String| format!("sizeof {name}, &{name}");
        let bytes = value.bytes().unwrap_or_default();
        let literal = match value {
            Value::Number { element, .. } => match element.read(&bytes) {
                Number::Integer(it) if i32::try_from(it).is_ok() => {
                    Some((*element, it.to_string()))
                }
                Number::Float(it) if it.is_finite() && *element == Scalar::Float64 => {
                    Some((*element, element.show(&bytes)))
                }
                Number::Float(it) if it.is_finite() && *element == Scalar::Float32 => {
                    Some((*element, element.show(&bytes) + "f"))
                }
                _ => None,
            },
            _ => None,
        };
        let given = match (value, literal) {
            (_, Some((element, number))) => {
                format!("{}, &({}){{{number}}}", bytes.len(), type_name(element))
            }
            (Value::Number { .. } | Value::Bytes { .. }, _) => {
                let escapes = String::from_iter(bytes.iter().map(|it| format!("\\x{it:02x}")));
                format!(
                    "{}, {}",
                    bytes.len(),
                    self.c_moved(format!("(char[]){{\"{escapes}\"}}"), bytes.len(), false)
                )
            }
            (Value::Local { bytes }, _) => format!("{bytes}, NULL"),
            (Value::Null, _) => "sizeof(cl_mem), NULL".into(),
            (Value::Buffer(view), _) => handle(self.c_buffer(index, *view, lines)),
            (Value::Image { memory }, _) => handle(self.variables[*memory].clone()),
            (Value::BufferImage { view, image: it }, _) => {
                let (name, buffer) = (format!("image{index}"), self.c_buffer(index, *view, lines));
                lines.push(image(
                    &name,
                    &self.launch.memory[view.memory],
                    it,
                    Some(buffer),
                ));
                handle(name)
            }
            (Value::Sampler(it), _) => {
                let (addressing, filter) = (
                    it.addressing().unwrap_or_default().0,
                    if it.is_linear { "LINEAR" } else { "NEAREST" },
                );
                lines.push(format!(
                    "MAKE(cl_sampler sampler{index} = clCreateSampler(context, {}, {addressing}, CL_FILTER_{filter}, &status));",
                    u8::from(it.is_normalized)
                ));
                handle(format!("sampler{index}"))
            }
            (Value::Pointer { memory, offset }, _) => {
                return lines.push(format!(
                    "DO(clSetKernelArgSVMPointer(kernel, {index}, {} + {offset}));",
                    self.variables[*memory]
                ));
            }
        };
        lines.push(format!("DO(clSetKernelArg(kernel, {index}, {given}));"));
    }

    fn c_checks(&self) -> Vec<String> {
        let mut lines = Vec::from_iter(
            self.outputs
                .first()
                .map(|_| "char *saved, *found;".to_owned()),
        );
        for (index, file, checks) in &self.outputs {
            let bytes = self.launch.memory[*index].bytes;
            lines.push(format!(
                "saved = array({}, {bytes}), found = malloc({bytes});",
                string(file)
            ));
            lines.push(self.c_transfer(*index, "found", true));
            lines.extend(
                self.shared()
                    .next()
                    .map(|_| format!("moved(found, {bytes}, 1);")),
            );
            for Check {
                name,
                column,
                bounds,
            } in checks
            {
                let (run, stride) = (column.run, column.stride);
                let (rtol, atol) = match run.scalar {
                    Scalar::Float16 => ("0".into(), HALF_STEPS.into()),
                    _ => (brief(bounds.relative), brief(bounds.absolute)),
                };
                let (name, kind) = (string(name), type_name(run.scalar));
                lines.push(format!(
                    "COMPARE({name}, {kind}, {bytes}, {}, {}, {stride}, {rtol}, {atol})",
                    run.offset, run.count
                ));
            }
        }
        lines
    }
}

/// The program's text.
pub fn c(export: &Export) -> String {
    let (launch, range) = (&export.launch, &export.launch.range);
    let mut lines = export.c_program();
    lines.extend([
        format!(
            "MAKE(cl_kernel kernel = clCreateKernel(program, {}, &status));",
            string(&launch.kernel)
        ),
        String::new(),
    ]);
    lines.extend(export.c_memory());
    for (index, argument) in launch.arguments.iter().enumerate() {
        export.c_argument(index, &argument.value, &mut lines);
    }
    let shared = Vec::from_iter(export.shared().map(|it| it.0));
    let mut constants = format!(
        "#define FOLDER {}\n#define DEVICE {}\n",
        string(&export.folder),
        string(&launch.device.name)
    );
    if !shared.is_empty() {
        constants += &format!("#define PLACES {}\n", shared.len());
        lines.push(format!("clSetKernelExecInfo(kernel, CL_KERNEL_EXEC_INFO_SVM_PTRS, PLACES * sizeof(void *), (void *[]){{{}}});", shared.join(", ")));
    }
    let [offset, global, local] = [
        range.global_offset.as_deref(),
        Some(&range.global_size),
        range.local_size.as_deref(),
    ]
    .map(sizes);
    let dimensions = range.global_size.len();
    lines.push(format!("DO(clEnqueueNDRangeKernel(queue, kernel, {dimensions}, {offset}, {global}, {local}, 0, NULL, NULL));"));
    lines.extend(["DO(clFinish(queue));".to_owned(), String::new()]);
    lines.extend(export.c_checks());
    let end = match launch.unfinished {
        Some(_) => {
            "    puts(\"the kernel has ended; there is no saved output to compare with\");\n    return differing != 0;\n}\n"
        }
        None => part("end"),
    };
    let body = String::from_iter(
        lines
            .iter()
            .map(|it| format!("    {it}").trim_end().to_owned() + "\n"),
    );
    let only_if = |is_needed: bool, name| if is_needed { part(name) } else { "" };
    let (array, moved) = (
        only_if(!launch.memory.is_empty(), "array"),
        only_if(!shared.is_empty(), "moved"),
    );
    [
        part("head"),
        &constants,
        part("helpers"),
        array,
        moved,
        part("start"),
        &body,
        end,
    ]
    .concat()
}
