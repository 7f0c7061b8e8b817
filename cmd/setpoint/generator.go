package main

import (
	"net"

	"github.com/spf13/cobra"

	"github.com/setpoint/setpoint/loadgen/distributed"
)

func generatorCommand() *cobra.Command {
	var listen string
	cmd := &cobra.Command{
		Use:     "generator",
		Short:   "Send a share of the load; a run on Kubernetes starts this in its pods",
		Example: "  setpoint generator --listen 127.0.0.1:7070",
		Hidden:  true,
		Args:    cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			l, err := net.Listen("tcp", listen)
			if err != nil {
				return err
			}
			return distributed.Serve(cmd.Context(), l)
		},
	}
	cmd.Flags().StringVar(&listen, "listen", "127.0.0.1:7070", "the address at which the harness connects")
	return cmd
}
