package main

import (
	"os"
	"path/filepath"

	"github.com/spf13/cobra"

	"github.com/setpoint/setpoint/calibrate/result"
)

func reportCommand() *cobra.Command {
	var o output
	cmd := &cobra.Command{
		Use:     "report RESULT",
		Short:   "Draw the reports again from a result.json",
		Example: "  setpoint report setpoint-out/result.json",
		Args:    arguments(1),
		RunE: func(cmd *cobra.Command, args []string) error {
			r, err := result.Read(args[0])
			if err != nil {
				return err
			}
			if o.dir == "" {
				o.dir = folderOf(args[0])
			}
			if err := o.check(); err != nil {
				return err
			}
			return o.draw(cmd, r)
		},
	}
	o.register(cmd, "", "the output folder (default: the result's own)")
	return cmd
}

// folderOf is a path's folder, which may be the path itself.
func folderOf(path string) string {
	if isFolder(path) {
		return path
	}
	return filepath.Dir(path)
}

func isFolder(path string) bool {
	info, err := os.Stat(path)
	return err == nil && info.IsDir()
}
