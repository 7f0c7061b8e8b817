package main

import (
	"errors"

	"github.com/spf13/cobra"

	"github.com/setpoint/setpoint/calibrate/measure"
)

// addHelpAndCompletion adds cobra's own commands now, so that they can have examples too.
func addHelpAndCompletion(root *cobra.Command) {
	root.InitDefaultHelpCmd()
	root.InitDefaultCompletionCmd()
	examples := map[string]string{
		"bash":       "  source <(setpoint completion bash)",
		"zsh":        "  source <(setpoint completion zsh)",
		"fish":       "  setpoint completion fish | source",
		"powershell": "  setpoint completion powershell | Out-String | Invoke-Expression",
	}
	names := []string{measure.Quick.Name, measure.Normal.Name, measure.Thorough.Name}
	efforts := cobra.FixedCompletions(names, cobra.ShellCompDirectiveNoFileComp)
	for _, cmd := range root.Commands() {
		_ = cmd.RegisterFlagCompletionFunc("effort", efforts) // fails where there is no such flag
		switch cmd.Name() {
		case "help":
			cmd.Example = "  setpoint help calibrate"
		case "completion":
			cmd.Example = examples["bash"]
			// Otherwise its help would be printed, and sourced as a script.
			cmd.Args = cobra.ArbitraryArgs
			cmd.RunE = func(*cobra.Command, []string) error {
				return errors.New("usage: setpoint completion bash|zsh|fish|powershell")
			}
			for _, shell := range cmd.Commands() {
				shell.Example = examples[shell.Name()]
			}
		}
	}
}
