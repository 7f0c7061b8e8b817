package main

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/setpoint/setpoint/calibrate"
	"github.com/setpoint/setpoint/calibrate/result"
	"github.com/setpoint/setpoint/reports"
	"github.com/setpoint/setpoint/reports/explore"
	"github.com/setpoint/setpoint/scenarios"
)

func exploreCommand() *cobra.Command {
	var port uint16
	cmd := &cobra.Command{
		Use:   "explore [RESULT|SCENARIO]",
		Short: "Try settings in a browser, in the simulation",
		Long: `Serve a page, on loopback only, on which settings can be tried in the simulation.

A scenario is tuned first, from its profile or its history. With neither, it opens
on a recorded profile of the sample, with settings that thrash.`,
		Example: "  setpoint explore\n  setpoint explore setpoint-out/result.json --port 8765",
		Args:    cobra.MaximumNArgs(1),
		RunE:    func(cmd *cobra.Command, args []string) error { return serveExplorer(cmd, args, port) },
	}
	cmd.Flags().Uint16Var(&port, "port", 0, "the port on 127.0.0.1 (default: a free one)")
	return cmd
}

func serveExplorer(cmd *cobra.Command, args []string, port uint16) error {
	s, r, err := toExplore(cmd, args)
	if err != nil {
		return err
	}
	subject, err := calibrate.Explore(s, r)
	if err != nil {
		return fmt.Errorf("the result cannot be explored: %w", err)
	}
	page, err := explore.Listen(port, subject)
	if err != nil {
		return fmt.Errorf("--port: %w", err)
	}
	if len(args) == 0 {
		page.Opening = subject.Thrash()
	}
	_, _ = fmt.Fprintln(cmd.OutOrStdout(), "Open", page.URL())
	cmd.PrintErrln("Ctrl-C stops it.")
	return page.Serve(cmd.Context())
}

func toExplore(cmd *cobra.Command, args []string) (*scenarios.Scenario, *result.Result, error) {
	if len(args) == 0 {
		r, err := scenarios.RecordedShop()
		return storedWith(r, "", err)
	}
	path := args[0]
	if ext := strings.ToLower(filepath.Ext(path)); ext != ".yaml" && ext != ".yml" {
		r, err := result.Read(path)
		if !isFolder(path) {
			path = folderFor(path)
		}
		return storedWith(r, filepath.Join(path, reports.ConfigDir), err)
	}
	s, err := scenarios.Read(path, os.LookupEnv)
	if err != nil {
		return nil, nil, err
	}
	o := calibrate.Options{Seed: 1, Progress: newProgress(cmd.ErrOrStderr(), time.Now)}
	r, err := calibrate.Tune(cmd.Context(), s, o)
	return s, r, err
}

// storedWith gives a result that could be read its scenario.
func storedWith(r *result.Result, configs string, readErr error) (*scenarios.Scenario, *result.Result, error) {
	if readErr != nil {
		return nil, nil, readErr
	}
	s, err := scenarios.FromFolder(r, configs)
	if err != nil {
		return nil, nil, fmt.Errorf("the result cannot be explored: %w", err)
	}
	return s, r, nil
}
