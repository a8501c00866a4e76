package main

import (
	"fmt"
	"slices"
	"strings"

	"github.com/alecthomas/kong"
)

type completionCommand struct {
	Shell string `arg:"" enum:"bash,zsh,fish" help:"bash, zsh or fish."`
}

// Run prints a script that asks the program itself, so it never falls out of date.
func (c *completionCommand) Run() error {
	const bash = `_bridle() { COMPREPLY=($(compgen -W "$(bridle complete -- "${COMP_WORDS[@]:1:COMP_CWORD-1}")" -- "${COMP_WORDS[COMP_CWORD]}")); }` +
		"\ncomplete -o default -F _bridle bridle"
	fmt.Println(map[string]string{
		"bash": bash,
		"zsh":  "autoload -U +X bashcompinit && bashcompinit\n" + bash,
		"fish": "complete -c bridle -a '(bridle complete -- (commandline -opc)[2..])'",
	}[c.Shell])
	return nil
}

type completeCommand struct {
	Words []string `arg:"" optional:""`
}

// Run prints the commands and flags that can follow the words.
func (c *completeCommand) Run(parser *kong.Kong) error {
	node := parser.Model.Node
	for _, word := range c.Words {
		if i := slices.IndexFunc(node.Children, func(child *kong.Node) bool { return child.Name == word }); i >= 0 {
			node = node.Children[i]
		}
	}
	var next []string
	for _, child := range node.Children {
		if !child.Hidden {
			next = append(next, child.Name)
		}
	}
	for _, flag := range slices.Concat(node.AllFlags(true)...) {
		next = append(next, "--"+flag.Name)
	}
	fmt.Println(strings.Join(next, "\n"))
	return nil
}
