
# What follows `--` is completed as a command line of its own.
function __fish_clamber_command
    set -l words (commandline -opc)
    set -e words[1..(contains -i -- -- $words)]
    set words (string escape -- $words) (commandline -ct)
    complete --do-complete="$words"
end
complete -c clamber -n '__fish_clamber_using_subcommand check run profile; and contains -- -- (commandline -opc)' -f -a '(__fish_clamber_command)'
