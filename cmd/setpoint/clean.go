package main

import (
	"errors"
	"fmt"

	"github.com/spf13/cobra"

	"github.com/setpoint/setpoint/internal/model"
	"github.com/setpoint/setpoint/internal/units"
	"github.com/setpoint/setpoint/targets/docker"
	"github.com/setpoint/setpoint/targets/kube"
	"github.com/setpoint/setpoint/targets/process"
)

func cleanCommand() *cobra.Command {
	var context, namespace string
	cmd := &cobra.Command{
		Use:   "clean",
		Short: "Remove what a killed run left",
		Long: `Remove the containers, networks, built images and scratch folders of runs on this
machine that have ended. A run that is still going keeps its own.

With --context and --namespace, remove the ended runs there instead.`,
		Example: "  setpoint clean\n  setpoint clean --context staging --namespace preprod",
		Args:    cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			if context != "" || namespace != "" {
				return cleanCluster(cmd, context, namespace)
			}
			return cleanMachine(cmd)
		},
	}
	cmd.Flags().StringVar(&context, "context", "", "the kubeconfig's context of a cluster to clean")
	cmd.Flags().StringVar(&namespace, "namespace", "", "the namespace there")
	return cmd
}

func cleanMachine(cmd *cobra.Command) error {
	folders, foldersErr := process.Clean()
	removed, dockerErr := cleanDocker(cmd)
	_, _ = fmt.Fprintf(cmd.OutOrStdout(), "Removed %s, %s, %s and %s.\n",
		units.Count(removed.Containers, "container"), units.Count(removed.Networks, "network"),
		units.Count(removed.Images, "image"), units.Count(folders, "folder"))
	if err := errors.Join(foldersErr, dockerErr); err != nil {
		return exitError{inconclusive, err}
	}
	return nil
}

// cleanDocker does not fail on a machine that has no engine.
func cleanDocker(cmd *cobra.Command) (docker.Removed, error) {
	engine, err := docker.Connect(cmd.Context())
	if err != nil {
		cmd.PrintErrf("Only folders were looked for: %v.\n", err)
		return docker.Removed{}, nil
	}
	return engine.Clean(cmd.Context())
}

func cleanCluster(cmd *cobra.Command, context, namespace string) error {
	runs, err := kube.Clean(cmd.Context(), context, namespace)
	if _, input := errors.AsType[model.InputError](err); input {
		return err
	}
	if err != nil {
		return exitError{inconclusive, err}
	}
	_, err = fmt.Fprintf(cmd.OutOrStdout(), "Removed %s.\n", units.Count(runs, "run"))
	return err
}
