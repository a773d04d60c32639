//! Structs mean the same on the host and on the device.

use clamber::vector::Float3;
use clamber::{Element, Result, Source};

use crate::{assert_fails, device, kernel, run};

#[derive(Clone, Copy, Debug, Default, Element, PartialEq)]
#[repr(C)]
struct Sample {
    flag: u8,
    _padding: [u8; 3],
    weight: f32,
}

#[derive(Clone, Copy, Debug, Default, Element, PartialEq)]
#[repr(C, align(32))]
struct Body {
    position: Float3,
    samples: [Sample; 2],
    grid: [[i16; 4]; 3],
    // PoCL has a macro of this name.
    length: f64,
}

const SAMPLE: Sample = Sample {
    flag: 1,
    _padding: [0; 3],
    weight: 2.5,
};

#[test]
fn nested_structs_arrays_and_vectors_arrive_intact() -> Result<()> {
    let device = device();
    let source = Source::new(
        "typedef Sample alias;
         kernel void k(global struct Body* bodies, alias sample) {
             global Body* body = bodies + get_global_id(0);
             body->samples[1] = sample;
             body->grid[2][1] = __alignof__(Body);
             body->length = body->position.z * sample.weight;
         }",
    );
    let update = kernel(
        &device,
        source
            .declare::<Body>()
            .declare::<Sample>()
            .declare::<f32>(),
    );
    let mut body = Body {
        position: [1.0, 2.0, 4.0].into(),
        ..Body::default()
    };
    let mut bodies = device.upload(&[body; 2])?;
    run(update.launch(2).arg(&mut bodies).arg(SAMPLE))?;
    let counters = device.counters();
    assert_eq!(
        (counters.launches, counters.builds, counters.downloads),
        (1, 1, 0)
    );

    (body.samples[1], body.grid[2][1], body.length) = (SAMPLE, 32, 10.0);
    assert_eq!(bodies.to_vec()?, [body; 2]);
    assert_fails(
        run(update
            .launch(1)
            .arg(&mut device.upload(&[SAMPLE])?)
            .arg(SAMPLE)),
        &["bodies", "struct `Body`, found `Sample`"],
    );
    Ok(())
}

#[test]
fn structs_written_in_c_are_compared_field_by_field() -> Result<()> {
    let device = device();
    let mut samples = device.upload(&[SAMPLE])?;
    let mut double_weight = |declaration: &str| {
        let source =
            format!("{declaration}; kernel void k(global struct s* p) {{ p->weight *= 2; }}");
        run(kernel(&device, Source::new(source))
            .launch(1)
            .arg(&mut samples))
    };
    double_weight("struct s { uchar flag; float weight; }")?;
    for (declaration, problem) in [
        (
            "struct s { uchar flag; int weight; }",
            "type of `weight` is `int` on the device",
        ),
        (
            "struct s { uchar flag; float weight, more; }",
            "size is 12 bytes on the device but 8",
        ),
        (
            "struct s { uchar mark; float weight; }",
            "no member named 'flag'",
        ),
        (
            "struct __attribute__((packed)) s { uchar flag; float weight; }",
            "offset of `weight` is 1 bytes on the device but 4",
        ),
    ] {
        assert_fails(double_weight(declaration), &["struct s* p", problem]);
    }
    assert_eq!(samples.get(0)?.weight, 5.0);
    Ok(())
}

#[test]
fn a_struct_may_bring_its_own_bytemuck_traits() -> Result<()> {
    #[derive(Clone, Copy, Debug, Element, PartialEq, bytemuck::Pod, bytemuck::Zeroable)]
    #[element(already_pod)]
    #[repr(C)]
    struct Tagged {
        r#type: u32,
    }

    let device = device();
    let source = Source::new("kernel void k(global Tagged* t) { t->type = 3; }");
    let mut tagged = device.zeros::<Tagged>(1)?;
    run(kernel(&device, source.declare::<Tagged>())
        .launch(1)
        .arg(&mut tagged))?;
    assert_eq!(tagged.get(0)?, Tagged { r#type: 3 });
    Ok(())
}
