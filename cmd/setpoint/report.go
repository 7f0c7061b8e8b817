package main

import (
	"cmp"
	"os"
	"path/filepath"
	"strings"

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
			path := args[0]
			if isFolder(path) {
				path = filepath.Join(path, result.FileName)
			}
			r, err := result.Read(path)
			if err != nil {
				return err
			}
			data, err := os.ReadFile(path)
			if err != nil {
				return err
			}
			o.dir = cmp.Or(o.dir, folderFor(path))
			if err := o.check(r.Plan != nil); err != nil {
				return err
			}
			return o.publish(cmd, r, data)
		},
	}
	o.register(cmd, "", "the output folder (default: that of a result.json, or a new one beside any other file)")
	return cmd
}

// folderFor keeps the reports of a folder's other results from passing for those of its own.
func folderFor(path string) string {
	if filepath.Base(path) == result.FileName {
		return filepath.Dir(path)
	}
	return strings.TrimSuffix(path, filepath.Ext(path)) + "-report"
}

func isFolder(path string) bool {
	info, err := os.Stat(path)
	return err == nil && info.IsDir()
}
