//! Arguments are checked against the kernel's signature.

use clamber::vector::{Float3, Float4};
use clamber::{Error, Local, Result, Source};

use crate::{assert_fails, device, kernel, run};

const SCALE: &str = "
    kernel void k(global const float* restrict input, global float* output, unsigned int factor,
                  local float* scratch) {
        scratch[get_local_id(0)] = input[get_global_id(0)] * factor;
        output[get_global_id(0)] = scratch[get_local_id(0)];
    }";

#[test]
fn each_mistake_names_its_parameter() -> Result<()> {
    let device = device();
    let scale = kernel(&device, Source::new(SCALE));
    let input = device.upload(&[1.0f32, 2.0])?;
    let mut output = device.zeros::<f32>(2)?;
    let mut longs = device.zeros::<i64>(2)?;
    let scratch = Local::<f32>::new(2);
    let start = || scale.launch(2).group(2).arg(&input);

    assert_fails(run(start()), &["`k` takes 4", "uint factor", "given 1"]);
    assert_fails(
        run(start().arg(&output).arg(3u32).arg(scratch)),
        &["float* output", "`&mut`"],
    );
    assert_fails(
        run(start().arg(&mut longs).arg(3u32).arg(scratch)),
        &["output", "expected `float` (f32), found `long` (i64)"],
    );
    assert_fails(
        run(start().arg(0u64).arg(3u32).arg(scratch)),
        &["output", "expected a buffer"],
    );
    assert_fails(
        run(start().arg(&mut output).arg(3i32).arg(scratch)),
        &["factor", "`uint`"],
    );
    assert_fails(
        run(start().arg(&mut output).arg(&longs).arg(scratch)),
        &["factor", "a value"],
    );
    assert_fails(
        run(start().arg(&mut output).arg(3u32).arg(&input)),
        &["scratch", "Local::new"],
    );
    assert_fails(
        run(start()
            .arg(&mut output)
            .arg(3u32)
            .arg(Local::<f32>::new(usize::MAX))),
        &["bytes of local memory"],
    );
    assert_eq!(device.counters().launches, 0);

    run(start().arg(&mut output).arg(3u32).arg(scratch))?;
    assert_eq!(output.to_vec()?, [3.0, 6.0]);
    // A type that was accepted once does not excuse another.
    let refused = run(start().arg(&mut output).arg(3.0f32).arg(scratch));
    assert!(
        matches!(refused, Err(Error::Argument { index: 2, parameter, .. }) if parameter == "factor")
    );
    Ok(())
}

#[test]
fn types_are_seen_through_typedefs_and_macros() -> Result<()> {
    let device = device();
    let source = Source::new(
        "typedef BASE inner; typedef inner outer; typedef const float4 colour;
         typedef enum { OFF, ON } mode; typedef global short* shorts; struct unknown;
         kernel void k(global outer* a, global colour* b, mode m, shorts s, global int (*row)[2]) {
             a[0] = b[0].y + m + s[0] + row[1][0];
         }
         kernel void other(global struct unknown* p) {}",
    );
    let add = kernel(&device, source.define("BASE", "unsigned long"));
    let colours = device.upload(&[Float4::new([0.0, 20.0, 0.0, 0.0])])?;
    let (mut shorts, mut rows) = (device.upload(&[300i16])?, device.upload(&[0, 0, 4000, 0])?);
    let (mut right, mut wrong) = (device.zeros::<u64>(1)?, device.zeros::<u32>(1)?);

    assert_fails(
        run(add
            .launch(1)
            .arg(&mut wrong)
            .arg(&colours)
            .arg(1u32)
            .arg(&mut shorts)
            .arg(&mut rows)),
        &["outer* a", "stands for `ulong` (u64), found `uint`"],
    );
    run(add
        .launch(1)
        .arg(&mut right)
        .arg(&colours)
        .arg(1u32)
        .arg(&mut shorts)
        .arg(&mut rows))?;
    assert_eq!(right.get(0)?, 4321);
    Ok(())
}

#[test]
fn a_redefined_builtin_type_is_taken_for_what_it_is() -> Result<()> {
    let device = device();
    let source = "#define float int\ntypedef float real; kernel void k(global real* x) { *x = 7; }";
    let store = kernel(&device, Source::new(source));
    assert_fails(
        run(store.launch(1).arg(&mut device.zeros::<f32>(1)?)),
        &["stands for `int`"],
    );
    run(store.launch(1).arg(&mut device.zeros::<i32>(1)?))
}

#[test]
fn void_pointers_take_any_buffer() -> Result<()> {
    let device = device();
    let source = "kernel void k(global void* p) { *(global uchar*)p = 9; }";
    let store = kernel(&device, Source::new(source));
    let (mut bytes, mut words) = (device.zeros::<u8>(1)?, device.zeros::<u64>(1)?);
    run(store.launch(1).arg(&mut bytes))?;
    run(store.launch(1).arg(&mut words))?;
    assert_eq!((bytes.get(0)?, words.get(0)?), (9, 9));
    Ok(())
}

#[test]
fn vectors_of_three_and_doubles_need_no_ceremony() -> Result<()> {
    let device = device();
    let source = "kernel void k(constant float3* v, float3 w, global double* out) {
        *out = (double)dot(v[1], w) + 1e-12;
    }";
    let product = kernel(&device, Source::new(source));
    let vectors = device.upload(&[[0.0; 3], [1.0, 2.0, 3.0]].map(Float3::new))?;
    let mut out = device.zeros::<f64>(1)?;
    let weights = Float3::new([1.0, 10.0, 100.0]);
    run(product.launch(1).arg(&vectors).arg(weights).arg(&mut out))?;
    assert_eq!(out.get(0)?, 321.0 + 1e-12);

    let packed = device.upload(&[0.0f32; 6])?;
    assert_fails(
        run(product.launch(1).arg(&packed).arg(weights).arg(&mut out)),
        &["`float3`"],
    );
    let huge = device.zeros::<Float3>(device.info().constant_memory as usize / 16 + 1)?;
    assert_fails(
        run(product.launch(1).arg(&huge).arg(weights).arg(&mut out)),
        &["constant memory"],
    );
    Ok(())
}

#[test]
fn names_of_builtin_functions_come_back_as_written() -> Result<()> {
    let program = device().build(&Source::new("kernel void k(float step) {}"))?;
    assert_fails(
        run(program.kernel("k")?.launch(1).arg(1u8)),
        &["`float step`"],
    );
    Ok(())
}

#[test]
fn a_handle_cannot_be_forged_from_a_value() {
    let sample = kernel(
        &device(),
        Source::new("kernel void k(read_only image2d_t picture) {}"),
    );
    assert_fails(run(sample.launch(1).arg(1u64)), &["picture", "cannot pass"]);
}

#[test]
fn buffers_of_another_device_are_refused() -> Result<()> {
    let store = kernel(
        &device(),
        Source::new("kernel void k(global int* out) { *out = 1; }"),
    );
    let mut foreign = device().zeros::<i32>(1)?;
    assert_fails(
        run(store.launch(1).arg(&mut foreign)),
        &["int* out", "separately opened"],
    );
    Ok(())
}
