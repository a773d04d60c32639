//! `--trap` stops in the call that makes the first error.

use super::stacks::BUMP;
use crate::TestDir;

const APP: &str = r#"#include "host.h"
#define SAY(word, call) (dprintf(1, word " "), call)
int main(void) {
    int none = 0, one = 1;
    prepare();
    SAY("clean", LAUNCH(none));
    SAY("refused", clSetKernelArg(kernel, 7, 0, NULL));
    SAY("overrun", LAUNCH(one));
    SAY("again", LAUNCH(one));
    return SAY("end", clFinish(queue));
}"#;

#[test]
fn it_stops_once_at_the_first_error_that_is_shown_and_only_under_a_debugger() {
    let dir = TestDir::new();
    dir.compile_host(BUMP, APP, "cc app.c -o app");
    dir.compile(include_str!("tracer.c"), "cc tracer.c -o tracer");
    dir.write("known.txt", "api-error");
    for (command, printed) in [
        (
            "--trap ./tracer ./app",
            "clean refused stop overrun again end ",
        ),
        (
            "--trap --suppressions known.txt ./tracer ./app",
            "clean refused overrun stop again end ",
        ),
        ("./tracer ./app", "clean refused overrun again end "),
        ("--trap ./app", "clean refused overrun again end "),
    ] {
        let (_, outcome) = dir.findings(command);
        assert_eq!(outcome.stdout, printed, "{command}");
        let notes = outcome.stderr.matches("found no debugger").count();
        assert_eq!(notes, usize::from(command == "--trap ./app"), "{command}");
    }
}
