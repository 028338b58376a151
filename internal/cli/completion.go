package cli

import (
	"cmp"
	"slices"

	"github.com/alecthomas/kong"
	"github.com/spf13/cobra"
)

type completionCommand struct {
	Shell string `arg:"" enum:"bash,zsh,fish" help:"bash, zsh or fish."`
}

func (completionCommand) Help() string {
	return `Add the line for your shell to its start-up file. bash needs its bash-completion package, and zsh needs compinit first.

	eval "$(pombo completion bash)"
	eval "$(pombo completion zsh)"
	pombo completion fish | source`
}

func (c completionCommand) Run(term terminal, parser *kong.Context) error {
	switch root := completerOf(parser.Model.Node); c.Shell {
	case "bash":
		return root.GenBashCompletionV2(term.out, false)
	case "zsh":
		return root.GenZshCompletion(term.out)
	default:
		return root.GenFishCompletion(term.out, true)
	}
}

// asksForCompletions reports whether a command line comes from one of those scripts.
func asksForCompletions(args []string) bool {
	return len(args) > 0 && (args[0] == cobra.ShellCompRequestCmd || args[0] == cobra.ShellCompNoDescRequestCmd)
}

func complete(term terminal, parser *kong.Kong, args []string) error {
	root := completerOf(parser.Model.Node)
	root.TraverseChildren = true // or no subcommand would be offered after a flag
	root.SetArgs(args)
	root.SetOut(term.out)
	root.SetErr(term.err)
	return root.Execute()
}

// completerOf describes a command to cobra, which is used for its shell completion alone.
func completerOf(node *kong.Node) *cobra.Command {
	command := &cobra.Command{Use: node.Name, Short: node.Help, Hidden: node.Hidden, Run: func(*cobra.Command, []string) {}}
	if len(node.Positional) > 0 && node.Positional[0].Enum != "" {
		command.ValidArgs = node.Positional[0].EnumSlice()
	}
	for _, flag := range slices.Concat(cmp.Or(node.DefaultCmd, node).AllFlags(true)...) {
		short := ""
		if flag.Short != 0 {
			short = string(flag.Short)
		}
		if flag.IsBool() {
			command.Flags().BoolP(flag.Name, short, false, flag.Help)
			continue
		}
		command.Flags().StringArrayP(flag.Name, short, nil, flag.Help)
		if flag.Enum != "" {
			values := slices.DeleteFunc(flag.EnumSlice(), func(value string) bool { return value == "" })
			_ = command.RegisterFlagCompletionFunc(flag.Name, cobra.FixedCompletions(values, cobra.ShellCompDirectiveNoFileComp)) // the flag exists
		}
	}
	for _, child := range node.Children {
		command.AddCommand(completerOf(child))
	}
	return command
}
