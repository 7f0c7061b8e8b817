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
	cmd := &cobra.Command{
		Use:   "sample",
		Short: "The service that the demo calibrates",
		Long: `The service that the demo calibrates. DATABASE in the environment is a
postgres:// URL, the path of a SQLite file (default shop.db), or none.`,
		Example: "  setpoint sample migrate\n  setpoint sample serve",
	}
	cmd.AddCommand(serveCommand(), workCommand(), &cobra.Command{
		Use:     "migrate",
		Short:   "Create and fill the sample's tables",
		Example: "  DATABASE=shop.db setpoint sample migrate",
		Args:    cobra.NoArgs,
		RunE:    func(cmd *cobra.Command, _ []string) error { return sample.Migrate(cmd.Context(), database()) },
	})
	return cmd
}

func serveCommand() *cobra.Command {
	var c sample.Config
	var listen string
	cmd := &cobra.Command{
		Use:     "serve",
		Short:   "Serve GET /items/ID, POST /orders, GET /quote, /healthz and /metrics",
		Example: "  setpoint sample serve --listen 127.0.0.1:8080\n  setpoint sample serve --limit 16 --breaker 200ms",
		Args:    cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			l, err := net.Listen("tcp", listen)
			if err != nil {
				return err
			}
			return sample.Serve(cmd.Context(), l, c)
		},
	}
	port := cmp.Or(os.Getenv("PORT"), "8080")
	cmd.Flags().StringVar(&listen, "listen", "127.0.0.1:"+port, "the address to listen on")
	cmd.Flags().IntVar(&c.Slots, "slots", 4, "the most calls to the partner at once")
	cmd.Flags().DurationVar(&c.Spin, "spin", 0, "use this much CPU time for each quote, on any machine")
	cmd.Flags().IntVar(&c.Limit, "limit", 0, "refuse requests beyond this many in flight")
	replicaFlags(cmd, &c)
	return cmd
}

func workCommand() *cobra.Command {
	var c sample.Config
	var q sample.Queue
	cmd := &cobra.Command{
		Use:   "work",
		Short: "Do the jobs in a Redis list or stream",
		Long: `Do the jobs in a list or a stream of the Redis at the URL in QUEUE, one at a time.
Each is counted in KEY:done, and the different ones are kept in the set KEY:seen.`,
		Example: "  QUEUE=redis://127.0.0.1:6379 setpoint sample work --key jobs",
		Args:    cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			q.URL = cmp.Or(os.Getenv("QUEUE"), "redis://127.0.0.1:6379")
			return sample.Work(cmd.Context(), q, c)
		},
	}
	cmd.Flags().StringVar(&q.Key, "key", "jobs", "the list or the stream")
	cmd.Flags().StringVar(&q.Group, "group", "", "read the key as a stream, in this consumer group")
	replicaFlags(cmd, &c)
	return cmd
}

func replicaFlags(cmd *cobra.Command, c *sample.Config) {
	flags := cmd.Flags()
	flags.Func("cpu", "keep to this much `CPU`, such as 130m", into(&c.Budget, units.ParseCores))
	flags.IntVar(&c.Pool, "pool", 4, "the most database connections")
	flags.DurationVar(&c.Partner, "partner", 0,
		"only give quotes and do jobs, each by waiting this long for another service")
	flags.DurationVar(&c.Boot, "boot", 0, "take this much longer to start")
	flags.IntVar(&c.Preload, "preload", 0, "read this many pages from PostgreSQL before it is ready")
	flags.IntVar(&c.Refresh, "refresh", 0, "read this many pages from PostgreSQL every second")
	flags.BoolVar(&c.Abrupt, "abrupt", false, "end on SIGTERM without finishing its work")
	flags.DurationVar(&c.Breaker, "breaker", 0, "stop calling the database while it fails or takes longer than this")
	cmd.PreRunE = func(*cobra.Command, []string) error {
		const mostRefresh = 1000 // a stated limit
		if c.Limit < 0 || c.Refresh > mostRefresh {
			return fmt.Errorf("want a --limit of 0 or more, and a --refresh of up to %d", mostRefresh)
		}
		c.Database = database()
		// More threads would spend a small quota on looking for work.
		runtime.GOMAXPROCS(1)
		return nil
	}
}

func database() string { return cmp.Or(os.Getenv("DATABASE"), "shop.db") }
