//! Copies between strided views of buffers, with a change of type.

use clamber_algorithms::{Engine, ProgramBuilder, cl};
use clamber_runtime::vector::Long8;
use clamber_runtime::{Device, Element, Launch, internal};
use pyo3::prelude::*;

use crate::buffer::{Buffer, Typed, each};
use crate::error::{Failure, Result};

const MAX_AXES: usize = 8;

/// A buffer, then an offset, a shape and strides, all in elements.
type View<B> = (B, i64, Vec<i64>, Vec<i64>);

/// Where a view's elements are.
struct Layout {
    offset: i64,
    /// Along each axis of the [`Plan`].
    steps: Vec<i64>,
}

/// A copy's axes from the fastest, with those merged that both views pass through evenly.
struct Plan {
    lengths: Vec<i64>,
    to: Layout,
    from: Layout,
    ceiling: Option<u64>,
}

impl Layout {
    fn is_within(&self, lengths: &[i64], buffer: usize) -> bool {
        let (mut low, mut high) = (i128::from(self.offset), i128::from(self.offset));
        for (&length, &step) in lengths.iter().zip(&self.steps) {
            let reach = i128::from(length - 1) * i128::from(step);
            *if reach < 0 { &mut low } else { &mut high } += reach;
        }
        low >= 0 && high < buffer as i128
    }
}

impl Plan {
    fn new(shape: &[i64], to: (i64, &[i64]), from: (i64, &[i64])) -> Self {
        let mut axes = Vec::<[i64; 3]>::new();
        for ((&length, &to), &from) in shape.iter().zip(to.1).zip(from.1).rev() {
            match axes.last_mut() {
                _ if length == 1 => {}
                Some(last) if [to, from] == [last[1], last[2]].map(|step| step * last[0]) => {
                    last[0] *= length;
                }
                _ => axes.push([length, to, from]),
            }
        }
        if axes.is_empty() {
            axes.push([1; 3]);
        }
        let column = |at: usize| Vec::from_iter(axes.iter().map(|axis| axis[at]));
        let layout = |offset, at| Layout {
            offset,
            steps: column(at),
        };
        Self {
            lengths: column(0),
            to: layout(to.0, 1),
            from: layout(from.0, 2),
            ceiling: None,
        }
    }

    fn count(&self) -> usize {
        self.lengths.iter().product::<i64>() as usize
    }

    fn run(&self, to: &mut Buffer, from: &Buffer) -> Result<()> {
        if self.count() == 0 {
            return Ok(());
        }
        if self.lengths.len() > MAX_AXES {
            return Err(Failure::value(format!(
                "a strided PyOpenCL array can have at most {MAX_AXES} axes"
            )));
        }
        let fits = |it: &Layout, buffer: &Buffer| it.is_within(&self.lengths, buffer.__len__());
        if !fits(&self.to, to) || !fits(&self.from, from) {
            return Err(Failure::value("an array reaches outside its buffer"));
        }
        let device = each!(&to.0, it => it.device().clone());
        let to: &mut dyn Operand = each!(&mut to.0, it => it);
        let from: &dyn Operand = each!(&from.0, it => it);
        // SAFETY: both views are within their buffers.
        unsafe { self.launch(&device, to, from)? };
        Ok(())
    }

    /// # Safety
    /// Both views must be within their buffers.
    unsafe fn launch(
        &self,
        device: &Device,
        to: &mut dyn Operand,
        from: &dyn Operand,
    ) -> clamber_runtime::Result<()> {
        let (engine, count) = (Engine::new(device), self.count());
        let is_dense = self.to.steps == [1] && self.from.steps == [1];
        let builder = program(&engine, to.c_name(), is_dense)
            .define("FROM", from.c_name())
            .define("RANK", self.lengths.len())
            .flag("HAS_CEILING", self.ceiling.is_some());
        let kernel = builder.file(cl!("view.cl")).build()?.get("assign")?;
        let launch = kernel.items(count.div_ceil(items(&engine)));
        let launch = place(from.as_source(launch), &self.from);
        let launch = place(to.as_target(launch), &self.to);
        let launch = launch.arg(vector(&self.lengths)).arg(count as u64);
        // SAFETY: the caller's promise, and work-items past the count do nothing.
        unsafe { launch.arg(self.ceiling.unwrap_or(0)).run() }
    }
}

/// A buffer of any element type, as an argument.
trait Operand {
    fn c_name(&self) -> String;
    fn as_source<'a>(&'a self, launch: Launch<'a>) -> Launch<'a>;
    fn as_target<'a>(&'a mut self, launch: Launch<'a>) -> Launch<'a>;
}

impl<T: Element> Operand for Typed<T> {
    fn c_name(&self) -> String {
        T::type_name()
    }

    fn as_source<'a>(&'a self, launch: Launch<'a>) -> Launch<'a> {
        launch.arg(self)
    }

    fn as_target<'a>(&'a mut self, launch: Launch<'a>) -> Launch<'a> {
        launch.arg(self)
    }
}

fn place<'a>(launch: Launch<'a>, layout: &Layout) -> Launch<'a> {
    launch.arg(layout.offset).arg(vector(&layout.steps))
}

fn vector(values: &[i64]) -> Long8 {
    Long8::new(std::array::from_fn(|at| {
        values.get(at).copied().unwrap_or(0)
    }))
}

/// The elements of one work-item. A CPU's compiler vectorises across work-items instead.
fn items(engine: &Engine) -> usize {
    if engine.tuning.tiled { 4 } else { 1 }
}

fn program(engine: &Engine, to: String, is_dense: bool) -> ProgramBuilder<'_> {
    (engine.program(engine.tuning.map_group))
        .define("TO", to)
        .define("ITEMS", items(engine))
        .flag("IS_DENSE", is_dense)
}

/// Sets each element of `target` to that of `source`, or to `ceiling` if that is lower.
#[pyfunction]
#[pyo3(signature = (target, source, ceiling = None))]
pub fn assign(
    py: Python,
    mut target: View<PyRefMut<Buffer>>,
    source: View<PyRef<Buffer>>,
    ceiling: Option<u64>,
) -> Result<()> {
    if target.2 != source.2 {
        return Err(Failure::value("two views differ in shape"));
    }
    let plan = Plan {
        ceiling,
        ..Plan::new(&target.2, (target.1, &target.3), (source.1, &source.3))
    };
    let (to, from) = (&mut *target.0, &*source.0);
    py.detach(|| plan.run(to, from))
}

/// A copy of `from` in another type.
pub fn converted<F: Element, T: Element>(from: &Typed<F>) -> clamber_runtime::Result<Typed<T>> {
    let mut to = internal::scratch(from.device(), from.len())?;
    let plan = Plan::new(&[from.len() as i64], (0, &[1]), (0, &[1]));
    // SAFETY: each view is the whole of its buffer.
    unsafe { plan.launch(from.device(), &mut to, from)? };
    Ok(to)
}

/// The numbers from 0 up to `length`.
pub fn counting<T: Element>(device: &Device, length: usize) -> Result<Typed<T>> {
    let engine = Engine::new(device);
    let mut numbers = engine.scratch::<T>(length)?;
    let builder = program(&engine, T::type_name(), true).file(cl!("view.cl"));
    let kernel = builder.build()?.get("count_up")?;
    let launch = kernel.items(length.div_ceil(items(&engine)));
    // SAFETY: work-items write their own elements, up to the length.
    unsafe { launch.arg(&mut numbers).arg(length as u64).run()? };
    Ok(numbers)
}
