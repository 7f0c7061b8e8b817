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
	"github.com/setpoint/setpoint/controller/platforms"
	"github.com/setpoint/setpoint/loadgen/trace"
	"github.com/setpoint/setpoint/reports"
)

func inspectCommand() *cobra.Command {
	var q controller.Query
	var o trace.Options
	var asJSON bool
	cmd := &cobra.Command{
		Use:   "inspect FILE",
		Short: "Show what is read from a traffic export, an access log or an autoscaler config",
		Example: "  setpoint inspect march.csv --unit count\n" +
			"  setpoint inspect access.log.gz\n" +
			"  setpoint inspect deploy/hpa.yaml\n" +
			"  setpoint inspect chart/ --values prod.yaml\n" +
			"  setpoint inspect terraform/ --var-file prod.tfvars --name web --json",
		Args: arguments(1),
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
	valuesFlag(cmd, &q.Values)
	flags.StringArrayVar(&q.VarFiles, "var-file", nil, "a `file` of Terraform's variables or CloudFormation's parameters")
	flags.Func("unit",
		"the `unit` of an export's values: count (per row), /s, /min, /h, counter, or request (a row each)",
		into(&o.Unit, trace.ParseUnit))
	flags.StringVar(&o.Column, "column", "", "which of several columns or series to read")
	flags.BoolVar(&o.Sum, "sum", false, "add up the series that --column matches, or all")
	flags.Func("scale", "a `factor` for every rate", into(&o.Scale, trace.ParseScale))
	flags.StringVar(&o.Time, "time", "", "which of several columns has the times")
	flags.Func("dates", "the `order` in 05/03/2026: day-first or month-first", into(&o.Dates, trace.ParseDateOrder))
	flags.Func("decimal", "the decimal `mark`: point or comma", into(&o.Decimal, trace.ParseDecimal))
	flags.Func("zone", "the `zone` of times that have none, such as Europe/Berlin (default UTC)",
		into(&o.Zone, trace.ParseZone))
	flags.Func("step", "the `time` that each value covers, or that requests are counted over",
		into(&o.Step, trace.ParseStep))
	flags.Func("gaps", "the `fill` for missing values: bridge or zero", into(&o.Fill, trace.ParseFill))
	return cmd
}

func valuesFlag(cmd *cobra.Command, values *[]string) {
	cmd.Flags().StringArrayVar(values, "values", nil, "a `file` of values for a Helm chart; a later one wins")
}

// inspect gives what is read from a file of either kind, as data and as text.
func inspect(path string, q controller.Query, o trace.Options) (any, string, error) {
	hasExportFlags := o != trace.Options{}
	hasConfigFlags := q.Name != "" || len(q.Values)+len(q.VarFiles) > 0
	isExport, sure := trace.Recognize(path)
	if !sure {
		isExport = hasExportFlags || isExport && !hasConfigFlags
	}
	if !isExport {
		return inspectConfig(path, q, hasExportFlags)
	}
	if hasConfigFlags {
		return nil, "", fmt.Errorf("%s is not an autoscaler config, which --name, --values and --var-file are for: "+
			"to choose a series of a traffic export, use --column", path)
	}
	return inspectExport(path, o)
}

func inspectConfig(path string, q controller.Query, hasExportFlags bool) (any, string, error) {
	file, err := platforms.Open(path, q)
	if err != nil {
		return nil, "", err
	}
	if hasExportFlags {
		return nil, "", fmt.Errorf("%s is an autoscaler config, "+
			"which takes only --name, --values, --var-file and --json", path)
	}
	config := calibrate.Describe(file.Source)
	return config, reports.Config(config), nil
}

func inspectExport(path string, o trace.Options) (any, string, error) {
	t, err := trace.Read(path, o)
	if _, namesPath := errors.AsType[*fs.PathError](err); namesPath {
		return nil, "", err
	}
	if err != nil {
		return nil, "", fmt.Errorf("%s, read as a traffic export: %w", path, err)
	}
	read := calibrate.DescribeTrace(t)
	return read, reports.Trace(read), nil
}
