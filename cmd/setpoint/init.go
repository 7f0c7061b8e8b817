package main

import (
	"errors"
	"fmt"
	"io/fs"
	"os"

	"github.com/spf13/cobra"

	"github.com/setpoint/setpoint/reports"
	"github.com/setpoint/setpoint/scenarios/starter"
)

func initCommand() *cobra.Command {
	var o starter.Options
	cmd := &cobra.Command{
		Use:   "init [FROM]",
		Short: "Write a scenario, from an image, a compose file, a chart or a Deployment",
		Long: `Write a scenario, from an image's name, a compose file, a Dockerfile, a Deployment, or the
folder of a compose project, a Helm chart, a Kustomize overlay or some manifests. An
access log gives it your requests and your traffic, and a HAR file or a file of curl commands
gives it whole requests.

With no FROM it looks in this folder, and if there is none of those, describes the built-in
sample for you to edit. It says what it could not carry over, copies no value from
the environment, an env file or a Secret, and overwrites nothing.`,
		Example: "  setpoint init\n" +
			"  setpoint init shop:1.4\n" +
			"  setpoint init compose.yaml --service web\n" +
			"  setpoint init chart/ --values prod.yaml --log access.log\n" +
			"  setpoint init compose.yaml --requests checkout.har\n" +
			"  setpoint init deploy/shop.yaml -o shop.yaml",
		Args: cobra.MaximumNArgs(1),
		RunE: func(cmd *cobra.Command, args []string) error {
			if len(args) > 0 {
				o.From = args[0]
			}
			return writeStarter(cmd, o)
		},
	}
	cmd.Flags().StringVarP(&o.To, "output", "o", "scenario.yaml", "the `file` to write")
	cmd.Flags().StringVar(&o.Service, "service", "", "which of several services or Deployments to calibrate")
	cmd.Flags().IntVar(&o.Port, "port", 0, "which of the service's ports takes the requests")
	valuesFlag(cmd, &o.Values)
	cmd.Flags().StringVar(&o.Log, "log", "", "an access log `file`, for the requests and the load")
	cmd.Flags().StringVar(&o.Requests, "requests", "", "a HAR `file`, or one of curl commands, for the requests")
	cmd.Flags().StringVar(&o.Upstream, "upstream", "", "which of several services in a proxy's log to take")
	return cmd
}

func writeStarter(cmd *cobra.Command, o starter.Options) error {
	self, err := os.Executable()
	if err != nil {
		return err
	}
	o.Self = self
	s, err := starter.New(cmd.Context(), o)
	if err != nil {
		return err
	}
	if err := create(o.To, s.Text); err != nil {
		return err
	}
	said := fmt.Sprintf("Wrote %s for %s.\n\n", o.To, s.Subject)
	for _, note := range s.Notes {
		said += "- " + note + "\n"
	}
	said = reports.Plain(said)
	_, err = fmt.Fprintf(cmd.OutOrStdout(), "%s\nNext: setpoint calibrate %s\n", said, reports.Plain(o.To))
	return err
}

// create writes a new file whole, or not at all.
func create(path string, data []byte) error {
	f, err := os.OpenFile(path, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o644)
	if errors.Is(err, fs.ErrExist) {
		return fmt.Errorf("%s is there already: move it, or name a new file with -o", path)
	}
	if err != nil {
		return err
	}
	_, err = f.Write(data)
	err = errors.Join(err, f.Close())
	if err != nil {
		_ = os.Remove(path)
	}
	return err
}
