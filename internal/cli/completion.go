package cli

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/alecthomas/kong"
)

// Each script asks the binary, so it never goes out of date. With no answer, the shell offers files.
var completionScripts = map[string]string{
	"bash": `_pombo() {
	local IFS=$'\n'
	COMPREPLY=($("$1" complete -- "${COMP_WORDS[@]:1:COMP_CWORD}" 2>/dev/null))
}
complete -o default -F _pombo pombo
`,
	"zsh": `_pombo() {
	local -a offers=(${(f)"$(${words[1]} complete -- "${(@)words[2,CURRENT]}" 2>/dev/null)"})
	if (( $#offers )); then compadd -a offers; else compset -P '--*='; _files; fi
}
(( $+functions[compdef] )) || { autoload -Uz compinit && compinit }
compdef _pombo pombo
`,
	"fish": `function __pombo_offers
	set -l words (commandline -opc)
	set -l current (commandline -ct)
	command -q $words[1]; and $words[1] complete -- $words[2..] "$current" 2>/dev/null
end
complete -c pombo -f -n 'count (__pombo_offers) >/dev/null' -a '(__pombo_offers)'
`,
}

type completionCommand struct {
	Shell string `arg:"" enum:"bash,zsh,fish" help:"bash, zsh or fish."`
}

func (completionCommand) Help() string {
	return `Add the line for your shell to its start-up file:

	eval "$(pombo completion bash)"
	eval "$(pombo completion zsh)"
	pombo completion fish | source`
}

func (c completionCommand) Run(term terminal) error {
	_, err := fmt.Fprint(term.out, completionScripts[c.Shell])
	return err
}

// completeCommand prints the words that the last of its arguments may become.
type completeCommand struct {
	Words []string `arg:""`
}

func (c completeCommand) Run(term terminal, parser *kong.Context) error {
	typed, current := c.Words[:len(c.Words)-1], c.Words[len(c.Words)-1]
	if current == "=" { // bash, just after --flag=
		current = ""
	}
	for _, offer := range offers(parser.Model.Node, typed, current) {
		if offer != "" && strings.HasPrefix(offer, current) {
			term.printf("%s", offer)
		}
	}
	return nil
}

func offers(command *kong.Node, typed []string, current string) (words []string) {
	var awaited *kong.Flag // the flag whose value comes next
	for _, word := range typed {
		switch {
		case awaited != nil && word == "=": // bash splits --flag=value in three
		case awaited != nil:
			awaited = nil
		default:
			command, awaited = subcommand(command, word), flagWithValue(command, word)
		}
	}
	name, _, joined := strings.Cut(current, "=") // zsh and fish keep it as one word
	switch flag := flagWithValue(command, name); {
	case awaited != nil:
		return awaited.EnumSlice()
	case joined && flag != nil && flag.Enum != "":
		for _, value := range flag.EnumSlice() {
			words = append(words, name+"="+value)
		}
	case strings.HasPrefix(current, "-"):
		for _, flag := range flagsOf(command) {
			words = append(words, "--"+flag.Name)
		}
	case len(command.Positional) > 0:
		return command.Positional[0].EnumSlice()
	default:
		for _, child := range command.Children {
			if !child.Hidden {
				words = append(words, child.Name)
			}
		}
	}
	return words
}

// subcommand returns the command itself if it has none of that name.
func subcommand(command *kong.Node, name string) *kong.Node {
	for _, child := range command.Children {
		if child.Name == name {
			return child
		}
	}
	return command
}

func flagsOf(command *kong.Node) []*kong.Flag {
	return slices.Concat(cmp.Or(command.DefaultCmd, command).AllFlags(true)...)
}

func flagWithValue(command *kong.Node, word string) *kong.Flag {
	for _, flag := range flagsOf(command) {
		if !flag.IsBool() && (word == "--"+flag.Name || word == "-"+string(flag.Short)) {
			return flag
		}
	}
	return nil
}
