//! `clamber completions`.

use clap::{Arg, Command, ValueHint};
use clap_complete::Shell;

use crate::failure::Result;
use crate::output::Output;

const AFTER_HELP: &str = "\
To load them in every shell, add a line to its start-up file:
  ~/.bashrc                   source <(clamber completions bash)
  ~/.zshrc, after compinit    source <(clamber completions zsh)
  ~/.config/fish/config.fish  clamber completions fish | source";

#[derive(clap::Args)]
#[command(after_help = AFTER_HELP)]
pub struct Arguments {
    /// The shell to write the script for
    shell: Shell,
}

pub fn run(arguments: &Arguments, command: Command) -> Result<()> {
    let mut command = command.mut_subcommands(|it| it.mut_args(hint));
    let mut script = Vec::new();
    clap_complete::generate(arguments.shell, &mut command, "clamber", &mut script);
    // For these two, clap_complete passes over the hints of positional arguments.
    match arguments.shell {
        Shell::Bash => script.extend(include_bytes!("positionals.bash")),
        Shell::Fish => script.extend(fish_positionals(&command).bytes()),
        _ => {}
    }
    Output::stdout().write_whole(&script)
}

/// Says what to offer for a value, by its name in the help. clap knows paths by their type.
fn hint(argument: Arg) -> Arg {
    let Some([name]) = argument.get_value_names() else {
        return argument;
    };
    match (name.as_str(), argument.get_value_hint()) {
        _ if !argument.get_action().takes_values() => argument,
        ("COMMAND", _) => argument.value_hint(ValueHint::CommandWithArguments),
        ("DIRECTORY", _) => argument.value_hint(ValueHint::DirPath),
        ("DEVICE", _) => argument.value_parser(["gpu", "cpu"]),
        (_, ValueHint::AnyPath) => argument.value_hint(ValueHint::FilePath),
        _ => argument.value_hint(ValueHint::Other),
    }
}

fn fish_positionals(command: &Command) -> String {
    let mut lines = include_str!("command.fish").to_owned();
    for command in command.get_subcommands() {
        let when = format!("__fish_clamber_using_subcommand {}", command.get_name());
        for value in command.get_positionals().flat_map(Arg::get_possible_values) {
            lines += &format!(
                "complete -c clamber -n '{when}' -f -a {}\n",
                value.get_name()
            );
        }
    }
    lines
}
