package main

import (
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"io/fs"

	"github.com/spf13/cobra"

	"github.com/setpoint/setpoint/calibrate"
	"github.com/setpoint/setpoint/controller"
	"github.com/setpoint/setpoint/loadgen/trace"
	"github.com/setpoint/setpoint/reports"
	"github.com/setpoint/setpoint/scenarios"
)

func inspectCommand() *cobra.Command {
	var q controller.Query
	var o trace.Options
	var asJSON bool
	cmd := &cobra.Command{
		Use:     "inspect FILE",
		Short:   "Show what is read from a traffic export or an autoscaler config",
		Example: "  setpoint inspect march.csv --unit count\n  setpoint inspect deploy/hpa.yaml\n  setpoint inspect terraform/ --name web --json",
		Args:    oneArgument,
		RunE: func(cmd *cobra.Command, args []string) error {
			read, text, err := inspect(args[0], q, o)
			if err != nil {
				return err
			}
			if asJSON {
				out := json.NewEncoder(cmd.OutOrStdout())
				out.SetIndent("", "  ")
				return out.Encode(read)
			}
			_, err = io.WriteString(cmd.OutOrStdout(), text)
			return err
		},
	}
	flags := cmd.Flags()
	flags.SortFlags = false
	flags.BoolVar(&asJSON, "json", false, "print it as JSON")
	flags.StringVar(&q.Name, "name", "", "which of several autoscalers to read")
	flags.Func("unit", "the `unit` of an export's values: count (per row), /s, /min, /h, counter, or request (a row each)", into(&o.Unit, trace.ParseUnit))
	flags.StringVar(&o.Column, "column", "", "which of several columns or series to read")
	flags.BoolVar(&o.Sum, "sum", false, "add up the series that --column matches, or all")
	flags.Func("scale", "a `factor` for every rate", into(&o.Scale, trace.ParseScale))
	flags.StringVar(&o.Time, "time", "", "which of several columns has the times")
	flags.Func("dates", "the `order` in 05/03/2026: day-first or month-first", into(&o.Dates, trace.ParseDateOrder))
	flags.Func("decimal", "the decimal `mark`: point or comma", into(&o.Decimal, trace.ParseDecimal))
	flags.Func("zone", "the `zone` of times that have none, such as Europe/Berlin (default UTC)", into(&o.Zone, trace.ParseZone))
	flags.Func("step", "the `time` that each value covers, or that requests are counted over", into(&o.Step, trace.ParseStep))
	flags.Func("gaps", "the `fill` for missing values: bridge or zero", into(&o.Fill, trace.ParseFill))
	return cmd
}

func into[T any](v *T, parse func(string) (T, error)) func(string) error {
	return func(text string) (err error) {
		*v, err = parse(text)
		return err
	}
}

// inspect gives what is read from a file of either kind, as data and as text.
func inspect(path string, q controller.Query, o trace.Options) (any, string, error) {
	forExport, forConfig := o != trace.Options{}, q.Name != ""
	export, sure := trace.Recognize(path)
	if !sure {
		export = forExport || export && !forConfig
	}
	if !export {
		file, err := scenarios.ReadConfig(path, q)
		if err != nil {
			return nil, "", err
		} else if forExport {
			return nil, "", fmt.Errorf("%s is an autoscaler config, which takes only --name and --json", path)
		}
		config := calibrate.Describe(file.Source)
		return config, reports.Config(config), nil
	}
	if forConfig {
		return nil, "", fmt.Errorf("%s is not an autoscaler config, which --name is for: to choose a series of a traffic export, use --column", path)
	}
	t, err := trace.Read(path, o)
	if _, named := errors.AsType[*fs.PathError](err); named {
		return nil, "", err
	} else if err != nil {
		return nil, "", fmt.Errorf("%s, read as a traffic export: %w", path, err)
	}
	read := calibrate.DescribeTrace(t)
	return read, reports.Trace(read), nil
}
