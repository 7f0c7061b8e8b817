package main

import (
	"errors"
	"fmt"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/setpoint/setpoint/calibrate/result"
	"github.com/setpoint/setpoint/history"
	"github.com/setpoint/setpoint/history/prometheus"
	"github.com/setpoint/setpoint/internal/model"
	"github.com/setpoint/setpoint/internal/outdir"
	"github.com/setpoint/setpoint/internal/units"
	"github.com/setpoint/setpoint/reports"
	"github.com/setpoint/setpoint/scenarios"
	"github.com/setpoint/setpoint/survey"
	"github.com/setpoint/setpoint/targets/kube"
)

type surveyFlags struct {
	output
	survey.Options
	address, context, ca string
	headers              []string
	risksOnly            bool
}

func surveyCommand() *cobra.Command {
	var f surveyFlags
	cmd := &cobra.Command{
		Use:   "survey [FOLDER] --prometheus URL",
		Short: "Backtest and tune every HPA from its history, and rank them by risk and saving",
		Long: `Backtest and tune every HPA from its history, and rank them by risk and then by saving.

The HPAs come from a folder of manifests, or from a cluster with --context. It starts
nothing, and only reads. Each service gets a folder with its scenario, its history,
its report and any diff.`,
		Example: "  setpoint survey deploy/ --prometheus http://localhost:9090\n" +
			"  setpoint survey --context prod --prometheus https://mimir.example/prometheus --header 'X-Scope-OrgID: shop'",
		Args: cobra.MaximumNArgs(1),
		RunE: f.run,
	}
	f.register(cmd, "setpoint-survey", "the output folder")
	flags := cmd.Flags()
	f.Source.Since = scenarios.UsualHistory
	flags.StringVar(&f.address, "prometheus", "", "the `URL` of Prometheus, Thanos, Mimir or VictoriaMetrics")
	flags.StringArrayVar(&f.headers, "header", nil, "a `header` for that server alone, such as 'X-Scope-OrgID: shop'")
	flags.StringVar(&f.ca, "ca", "", "the `file` of the authority that signed its certificate")
	flags.StringToStringVar(&f.Source.Labels, "label", nil, "a `label` that every series must have, such as cluster=prod")
	flags.StringVar(&f.context, "context", "", "read the HPAs from this `context` of the kubeconfig")
	flags.StringVar(&f.Source.Namespace, "namespace", "", "only this `namespace`, and manifests that name none")
	flags.Func("since", "the `length` of history to read (default 14d)", into(&f.Source.Since, units.ParseDuration))
	flags.Func("until", "the `time` at which it ends (default now)", into(&f.Source.Until, scenarios.ParseDate))
	flags.Func("latency", "the SLO's `latency` at p95 (default: three times each service's usual one)",
		into(&f.Latency, units.ParseDuration))
	flags.BoolVar(&f.risksOnly, "risks-only", false, "stop after the backtests and the risks, with no diffs")
	return cmd
}

func (f *surveyFlags) run(cmd *cobra.Command, args []string) error {
	if err := f.settle(args); err != nil {
		return err
	}
	f.Dir, f.Write, f.Save = f.dir, writeInto, saveInto
	f.Progress = newProgress(cmd.ErrOrStderr(), time.Now)
	if len(args) > 0 {
		f.Manifests = args[0]
	} else if err := f.exportCluster(cmd); err != nil {
		return err
	}
	s, err := survey.New(f.Options)
	if err != nil {
		return err
	}
	err = s.Backtest(cmd.Context())
	r := s.Result()
	if !slices.ContainsFunc(r.Services, func(v result.Surveyed) bool { return v.History != nil }) {
		unread := fmt.Errorf("no history could be read. %s: %s", r.Services[0].Name, r.Services[0].Error)
		return exitError{inconclusive, errors.Join(err, unread)}
	}
	if err == nil && !f.risksOnly {
		// The risks need not wait for the diffs.
		if err := f.record(r); err != nil {
			return err
		}
		f.Progress.Say("the risks are in " + filepath.Join(f.dir, reports.SurveyJSON))
		err = s.Tune(cmd.Context())
		r = s.Result()
	}
	summary := reports.SurveySummary(r) + "\nReports: " + filepath.Join(f.dir, "services")
	if err := errors.Join(err, f.record(r), f.print(cmd, r.JSON, summary)); err != nil {
		return exitError{inconclusive, err}
	}
	return nil
}

func (f *surveyFlags) settle(args []string) (err error) {
	source := &f.Source
	if source.URL, err = prometheus.ParseURL(f.address); err != nil {
		return fmt.Errorf("--prometheus: %w", err)
	}
	for _, header := range f.headers {
		name, value, _ := strings.Cut(header, ":")
		if err := source.SetHeader(name, value); err != nil {
			return fmt.Errorf("--header: %w", err)
		}
	}
	if f.ca != "" {
		source.TLS = new(model.TLS)
		if source.TLS.CA, err = scenarios.ReadPEM(f.ca); err != nil {
			return fmt.Errorf("--ca: %w", err)
		}
	}
	switch {
	case (len(args) > 0) == (f.context != ""):
		return errors.New("want either a folder of manifests or --context")
	case source.Since < history.Shortest || source.Since > history.Longest:
		return errors.New("--since: want 5m to 92d")
	}
	return prometheus.CheckLabels(source.Labels)
}

// exportCluster writes its HPAs as manifests, in place of those of an earlier survey.
func (f *surveyFlags) exportCluster(cmd *cobra.Command) error {
	files, err := kube.Autoscalers(cmd.Context(), f.context, f.Source.Namespace)
	if err != nil {
		return err
	}
	f.Manifests = filepath.Join(f.dir, "cluster")
	folder, err := outdir.Open(f.Manifests)
	if err != nil {
		return err
	}
	defer folder.Close()
	return folder.Replace(outdir.Set{Main: "manifests"}, files, spareNone)
}

func (f *surveyFlags) record(r *result.Survey) error {
	data, err := r.JSON()
	if err != nil {
		return err
	}
	return writeInto(f.dir, reports.SurveyJSON, data)
}

func writeInto(dir, name string, content []byte) error {
	folder, err := outdir.Open(dir)
	if err != nil {
		return err
	}
	defer folder.Close()
	return writeAlone(folder, outdir.Set{Main: name}, content)
}

func saveInto(dir string, r *result.Result) error {
	data, err := r.JSON()
	if err != nil {
		return err
	}
	folder, err := outdir.Open(dir)
	if err != nil {
		return err
	}
	defer folder.Close()
	return (&output{dir: dir}).write(folder, r, data)
}
