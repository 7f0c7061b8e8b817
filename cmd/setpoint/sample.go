package main

import (
	"cmp"
	"fmt"
	"net"
	"os"
	"runtime"

	"github.com/spf13/cobra"

	"github.com/setpoint/setpoint/internal/units"
	"github.com/setpoint/setpoint/targets/sample"
)

func sampleCommand() *cobra.Command {
	var c sample.Config
	var listen, cpu string
	serve := &cobra.Command{
		Use:     "serve",
		Short:   "Serve GET /items/ID, POST /orders, /healthz and /metrics",
		Example: "  setpoint sample serve --listen 127.0.0.1:8080",
		Args:    cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) (err error) {
			if cpu != "" {
				if c.Budget, err = units.ParseCores(cpu); err != nil {
					return fmt.Errorf("--cpu is %q: %w", cpu, err)
				}
			}
			// More threads would spend a small quota on looking for work.
			runtime.GOMAXPROCS(1)
			l, err := net.Listen("tcp", listen)
			if err != nil {
				return err
			}
			c.Database = database()
			return sample.Serve(cmd.Context(), l, c)
		},
	}
	serve.Flags().StringVar(&listen, "listen", "127.0.0.1:"+cmp.Or(os.Getenv("PORT"), "8080"), "the address to listen on")
	serve.Flags().StringVar(&cpu, "cpu", "", "keep to this much CPU, such as 130m")
	serve.Flags().IntVar(&c.Pool, "pool", 4, "the most database connections")

	cmd := &cobra.Command{
		Use:     "sample",
		Short:   "The service that the demo calibrates",
		Long:    "The service that the demo calibrates. DATABASE in the environment is a\npostgres:// URL, or the path of a SQLite file (default shop.db).",
		Example: "  setpoint sample migrate\n  setpoint sample serve",
	}
	cmd.AddCommand(serve, &cobra.Command{
		Use:     "migrate",
		Short:   "Create and fill the sample's tables",
		Example: "  DATABASE=shop.db setpoint sample migrate",
		Args:    cobra.NoArgs,
		RunE:    func(cmd *cobra.Command, _ []string) error { return sample.Migrate(cmd.Context(), database()) },
	})
	return cmd
}

func database() string { return cmp.Or(os.Getenv("DATABASE"), "shop.db") }
