//! A second tool on the hook: it counts the bytes that each line reads and writes, on a real device.

use std::collections::BTreeMap;

use clamber_driver::{Context, Grid, Memory, NO_WARNINGS, Program, Queue};
use typed_index_collections::{TiVec, ti_vec};

use super::{AccessHook, PointerUse, Sites};
use crate::analysis::Analysis;
use crate::emit::{Checks, Writer};
use crate::ids::{AccessId, InstanceId, UnitId};
use crate::syntax::{self, Tree};
use crate::{Clang, Source, source};

const KERNEL: &str = "\
int twice(global int *p) { return 2 * *p; }
kernel void run(global int *data) {
    int id = get_global_id(0), scratch[2] = {1, 2};
    data[id++] = scratch[get_global_id(0) % 2];
    for (int i = 0; i < 3; i++)
        data[id - 1] += twice(data + 8);
    if (id == 1) ((global int4 *)data)[3].xz = vload2(4, data);
    atomic_inc(data + 10);
}";

const WORK_ITEMS: usize = 8;

/// What the rewritten text expects of any tool.
const PRELUDE: &str = "\
typedef struct { __global uint *counters; } _ck_state;
#define _CK_HIDDEN __global uint *_ck_counters
#define _CK_GROUP_SHAPE
#define _CK_ENTER _ck_state _ck_all = {_ck_counters}, *const _ck = &_ck_all;
#define _CK_LEAVE
";

/// Gives each site in global or local memory two counters, for the bytes read and written.
struct ByteCounters<'a>(&'a Analysis<'a>);

impl AccessHook for ByteCounters<'_> {
    fn instruments(&self, access: AccessId) -> bool {
        self.0.accesses[access].is_shared(&self.0.regions)
    }

    fn at_access(&mut self, usage: PointerUse, sites: &mut Sites) -> String {
        let (site, mode) = (
            sites.of_access(usage.access),
            self.0.accesses[usage.access].mode,
        );
        let sizes = usage
            .ranges
            .iter()
            .map(|(_, bytes)| bytes.unwrap_or(usage.object.bytes));
        let bytes: u64 = sizes.sum();
        let [read, written] = [mode.reads(), mode.writes()].map(|is| bytes * u64::from(is));
        format!(
            "(atomic_add(_ck->counters + 2 * {site}, {read}), \
             atomic_add(_ck->counters + 2 * {site} + 1, {written}), {})",
            usage.pointer
        )
    }
}

/// Launches `run` with these buffers, and returns what it leaves in them.
fn run(text: &str, buffers: [Vec<u32>; 2]) -> [Vec<u32>; 2] {
    let wanted = std::env::var("CLAMBER_DEVICE").unwrap_or_default();
    let mut devices = clamber_driver::devices().unwrap().iter();
    let &(device, _) = devices.find(|it| it.1.name.contains(&wanted)).unwrap();
    let context = Context::new(device).unwrap();
    let queue = Queue::new(&context, device).unwrap();
    let mut program = Program::from_source(&context, format!("{NO_WARNINGS}\n{text}")).unwrap();
    program.build(device, "").expect(text);
    let mut kernel = program.kernel("run").unwrap();
    let buffers = buffers.map(|words| {
        let bytes: Vec<_> = words.into_iter().flat_map(u32::to_ne_bytes).collect();
        let memory = Memory::new(&context, bytes.len()).unwrap();
        queue.write(&memory, 0, &bytes).unwrap();
        (memory, bytes)
    });
    for (index, (memory, _)) in buffers.iter().enumerate() {
        // SAFETY: the buffers outlive the launch.
        unsafe { kernel.set_memory(index, memory.raw()) }.unwrap();
    }
    let grid = Grid {
        dimensions: 1,
        offset: [0; 3],
        size: [WORK_ITEMS, 1, 1],
        group: [2, 1, 1],
    };
    // SAFETY: the kernel stays within 16 elements, and each site has its counters.
    unsafe { queue.launch(&kernel, &grid) }.unwrap();
    buffers.map(|(memory, mut bytes)| {
        queue.read(&memory, 0, &mut bytes).unwrap();
        let words = bytes.as_chunks().0.iter();
        words.copied().map(u32::from_ne_bytes).collect()
    })
}

#[test]
fn another_tool_counts_the_bytes_of_each_line() {
    let (clang, mut tree) = (Clang::find().unwrap(), Tree::default());
    let source = Source {
        text: KERNEL.into(),
        ..Source::default()
    };
    let units: TiVec<UnitId, _> = ti_vec![source::preprocess(&clang, &source, None).unwrap()];
    syntax::parse(&clang, &units[UnitId::FIRST], UnitId::FIRST, &mut tree).unwrap();
    let analysis = Analysis::of(&tree, tree.kernels().next().unwrap().0).unwrap();
    let mut writer = Writer::new(&analysis, &units, Checks::default());
    let body = writer.body(InstanceId::KERNEL, &mut ByteCounters(&analysis));
    writer.write_kernel("", &body);
    let text = PRELUDE.to_owned() + &writer.unit_text(UnitId::FIRST);

    let sites = &writer.sites.all;
    let input = [vec![0; 8], vec![5, 6], vec![0; 6]].concat();
    let [data, counters] = run(&text, [input, vec![0; 2 * sites.len()]]);
    assert_eq!(
        data,
        [31, 32, 31, 32, 31, 32, 31, 32, 5, 6, 8, 0, 5, 0, 6, 0]
    );

    let mut lines = BTreeMap::<_, (u32, u32)>::new();
    for (site, [read, written]) in sites.iter().zip(counters.as_chunks().0).skip(1) {
        let line = lines.entry(site.location.line).or_default();
        *line = (line.0 + read, line.1 + written);
    }
    let each = 4 * WORK_ITEMS as u32;
    let expected = [
        (1, (3 * each, 0)),
        (4, (0, each)),
        (6, (3 * each, 3 * each)),
        (7, (8, 8)),
        (8, (each, each)),
    ];
    assert_eq!(lines, expected.into());
}
