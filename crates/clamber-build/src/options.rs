//! Faults in build options that a driver must not be left to find.

/// Says what is wrong with `options`, which a driver would get joined by spaces.
pub fn check_options(options: &[String]) -> Result<(), String> {
    let has_open_quote = |it: &&String| it.replace("\\\"", "").matches('"').count() % 2 == 1;
    if let Some(option) = options.iter().find(has_open_quote) {
        return Err(format!("a quote is not closed in `{option}`"));
    }
    // PoCL crashes in reading the missing value. It is not given `-w`.
    let words = options.iter().flat_map(|it| it.split_whitespace());
    match words.rev().find(|word| *word != "-w") {
        Some("-I") => Err("the options end in `-I`, without a directory".into()),
        Some("-D") => Err("the options end in `-D`, without a macro".into()),
        _ => Ok(()),
    }
}
