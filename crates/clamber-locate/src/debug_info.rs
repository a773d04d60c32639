//! An executable or a shared library, with its symbols and its debug information.

use std::fs::{self, File};
use std::path::{Path, PathBuf};

use addr2line::Loader;
use clamber_report::Frame;
use cpp_demangle::DemangleOptions;
use object::{Object, ObjectSymbol, ReadCache, SymbolKind};

/// Where distributions install separate debug files.
const DEBUG_ROOT: &str = "/usr/lib/debug";

pub struct Module {
    /// The module's own file, after its separate debug file if it has one.
    files: Vec<PathBuf>,
    dwarf: Option<Loader>,
}

type Parsed<'a> = object::File<'a, &'a ReadCache<File>>;

fn inspect<T>(path: &Path, read: impl FnOnce(&Parsed) -> Option<T>) -> Option<T> {
    // Opening a pipe could block.
    path.is_file().then_some(())?;
    read(&object::File::parse(&ReadCache::new(File::open(path).ok()?)).ok()?)
}

fn path_from(bytes: &[u8]) -> PathBuf {
    String::from_utf8_lossy(bytes).into_owned().into()
}

fn by_build_id(id: &[u8]) -> Option<PathBuf> {
    let (first, rest) = id.split_first()?;
    let rest = Vec::from_iter(rest.iter().map(|byte| format!("{byte:02x}"))).concat();
    Some(format!("{DEBUG_ROOT}/.build-id/{first:02x}/{rest}.debug").into())
}

/// Looks where GDB does. A file from another build is not taken.
fn separate_file(path: &Path) -> Option<PathBuf> {
    let build_id = |file: &Parsed| Some(file.build_id().ok()?.map(<[u8]>::to_vec));
    let id = inspect(path, build_id)?;
    let mut places = Vec::from_iter(id.as_deref().and_then(by_build_id));
    if let Some(name) = inspect(path, |it| Some(path_from(it.gnu_debuglink().ok()??.0))) {
        let directory = path.parent()?;
        let mirror = Path::new(DEBUG_ROOT).join(directory.strip_prefix("/").ok()?);
        let directories = [directory.into(), directory.join(".debug"), mirror];
        places.extend(directories.map(|directory| directory.join(&name)));
    }
    (places.into_iter()).find(|it| it != path && inspect(it, build_id).as_ref() == Some(&id))
}

/// The file into which `dwz` has moved what several modules share.
fn supplement(path: &Path) -> Option<PathBuf> {
    inspect(path, |file| {
        let (name, id) = file.gnu_debugaltlink().ok()??;
        let named = path.parent().map(|it| it.join(path_from(name)));
        (named.into_iter().chain(by_build_id(id))).find(|it| it.is_file())
    })
}

/// Without parameters, a return type or a hash.
fn demangled(name: &str) -> String {
    if let Ok(rust) = rustc_demangle::try_demangle(name) {
        return format!("{rust:#}");
    }
    let options = DemangleOptions::new().no_params().no_return_type();
    // A bare `f` would be taken for the type `float`.
    let symbol = cpp_demangle::Symbol::new(name)
        .ok()
        .filter(|_| name.starts_with("_Z"));
    let cpp = symbol.and_then(|it| it.demangle_with_options(&options).ok());
    cpp.unwrap_or_else(|| name.to_owned())
}

impl Module {
    /// Without `wants_lines`, only its own symbols are read.
    pub fn open(path: &Path, wants_lines: bool) -> Self {
        let mut module = Self {
            files: vec![path.into()],
            dwarf: None,
        };
        if let Some(real) = fs::canonicalize(path)
            .ok()
            .filter(|it| wants_lines && it.is_file())
        {
            let file = separate_file(&real).inspect(|it| module.files.insert(0, it.clone()));
            let file = file.unwrap_or(real);
            module.dwarf = Loader::new_with_sup(&file, supplement(&file)).ok();
        }
        module
    }

    fn symbol(&self, offset: u64) -> Option<String> {
        let find = |file: &Parsed| {
            let mut symbols = file.symbols().chain(file.dynamic_symbols());
            let symbol = symbols.find(|it| {
                it.kind() == SymbolKind::Text && offset.wrapping_sub(it.address()) < it.size()
            });
            Some(demangled(symbol?.name().ok()?))
        };
        self.files.iter().find_map(|path| inspect(path, find))
    }

    /// The functions at an offset, from the innermost that was inlined outwards. Never empty.
    pub fn frames(&self, offset: u64) -> Vec<Frame> {
        let mut frames = Vec::new();
        let mut found = self
            .dwarf
            .as_ref()
            .and_then(|it| it.find_frames(offset).ok());
        while let Some(frame) = found.as_mut().and_then(|it| it.next().ok()?) {
            let name = frame.function.as_ref().and_then(|it| it.raw_name().ok());
            let place = (frame.location).and_then(|it| it.file.zip(it.line));
            frames.push(Frame {
                function: name.map(|name| demangled(&name)),
                file: place.map(|(file, _)| file.to_owned()),
                line: place.map(|(_, line)| line),
                ..Frame::default()
            });
        }
        // Debug information may give a name without its namespace, or none.
        let mut outermost = frames.pop().unwrap_or_default();
        outermost.function = self.symbol(offset).or(outermost.function);
        frames.push(outermost);
        frames
    }
}
