//! The disk cache, with a real driver.

use std::fs;
use std::path::Path;

use clamber_build::{Built, Compiler, File, Unit};
use clamber_cache::Cache;
use clamber_driver::{Context, Grid, Memory, Queue};

const SOURCE: &str = "kernel void k(global int* out) { *out = VALUE; }";

fn unit(text: &str, option: &str) -> Unit {
    let file = File {
        name: "test.cl".into(),
        text: text.into(),
    };
    Unit {
        files: vec![file],
        options: vec![option.into()],
        ..Unit::default()
    }
}

/// Builds in a new context, and returns whether the cache served it and what its kernel wrote.
fn build_and_run(unit: &Unit, cache: &Path) -> (bool, i32) {
    let &(device, ref info) = &clamber_driver::devices().unwrap()[0];
    let context = &Context::new(device).unwrap();
    let cache = Some(&Cache::at(cache));
    let compiler = Compiler {
        context,
        device,
        info,
        cache,
        keep_binary: true,
    };
    let Built {
        program,
        signatures,
        was_cached,
        ..
    } = compiler.build(unit).unwrap();
    assert_eq!(signatures[0].parameters[0].name, "out");

    let queue = Queue::new(context, device).unwrap();
    let memory = Memory::new(context, 4).unwrap();
    let mut kernel = program.kernel(&signatures[0].symbol).unwrap();
    let grid = Grid {
        dimensions: 1,
        offset: [0; 3],
        size: [1; 3],
        group: [1; 3],
    };
    // SAFETY: the kernel writes one `int` through its one parameter.
    unsafe {
        kernel.set_memory(0, memory.raw()).unwrap();
        queue.launch(&kernel, &grid).unwrap();
    }
    let mut bytes = [0; 4];
    queue.read(&memory, 0, &mut bytes).unwrap();
    (was_cached, i32::from_ne_bytes(bytes))
}

#[test]
fn only_an_identical_unit_is_served() {
    let cache = tempfile::tempdir().unwrap();
    let run = |text, option| build_and_run(&unit(text, option), cache.path());
    assert_eq!(run(SOURCE, "-DVALUE=1"), (false, 1));
    assert_eq!(run(SOURCE, "-DVALUE=1"), (true, 1));
    assert_eq!(run(SOURCE, "-DVALUE=2"), (false, 2));
    assert_eq!(
        run(&SOURCE.replace("VALUE", "-VALUE"), "-DVALUE=1"),
        (false, -1)
    );
}

#[test]
fn a_damaged_entry_is_rebuilt() {
    let cache = tempfile::tempdir().unwrap();
    let run = || build_and_run(&unit(SOURCE, "-DVALUE=1"), cache.path());
    run();
    let mut entries = fs::read_dir(cache.path().join("programs-v3")).unwrap();
    let entry = entries.next().unwrap().unwrap().path();
    let whole = fs::read(&entry).unwrap();
    for length in [0, whole.len() - 1] {
        fs::write(&entry, &whole[..length]).unwrap();
        assert_eq!(run(), (false, 1));
        assert_eq!(run(), (true, 1));
    }
}

#[test]
fn an_unwritable_cache_loses_only_caching() {
    let not_a_directory = tempfile::NamedTempFile::new().unwrap();
    let run = || build_and_run(&unit(SOURCE, "-DVALUE=1"), not_a_directory.path());
    assert_eq!([run(), run()], [(false, 1); 2]);
}

#[test]
fn a_changed_header_is_never_missed() {
    let directory = tempfile::tempdir().unwrap();
    let mut unit = unit(&format!("#include \"value.h\"\n{SOURCE}"), "");
    unit.include_dirs.push(directory.path().into());
    for value in [3, 4] {
        fs::write(
            directory.path().join("value.h"),
            format!("#define VALUE {value}\n"),
        )
        .unwrap();
        assert_eq!(build_and_run(&unit, directory.path()), (false, value));
    }
}

#[test]
#[cfg(unix)]
fn a_writer_that_is_killed_half_way_leaves_the_old_entry() {
    const NAME: &str = "a_writer_that_is_killed_half_way_leaves_the_old_entry";
    let (namespace, key) = ("programs-v0", &clamber_cache::cache_key(["key"]));
    if let Some(root) = std::env::var_os(NAME) {
        let _ = Cache::at(root).put(namespace, key, || Ok(vec![2; 100_000]));
        return;
    }
    let root = tempfile::tempdir().unwrap();
    let cache = Cache::at(root.path());
    cache.put(namespace, key, || Ok(vec![1])).unwrap();
    // The system kills a process at the write that passes its limit on a file's size.
    let writer = std::process::Command::new("sh")
        .args(["-c", "ulimit -c 0; ulimit -f 8; exec \"$@\"", "sh"])
        .arg(std::env::current_exe().unwrap())
        .args(["--exact", NAME])
        .env(NAME, root.path())
        .output();
    assert_eq!(writer.unwrap().status.code(), None);
    assert_eq!(
        fs::read_dir(root.path().join(namespace)).unwrap().count(),
        2
    );

    assert_eq!(cache.get(namespace, key), Some(vec![1]));
    cache.put(namespace, key, || Ok(vec![3])).unwrap();
    assert_eq!(cache.get(namespace, key), Some(vec![3]));
    assert_eq!(cache.clear().unwrap().entries, 1);
    assert_eq!(
        fs::read_dir(root.path().join(namespace)).unwrap().count(),
        0
    );
}
