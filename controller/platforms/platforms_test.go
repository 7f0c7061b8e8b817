package platforms_test

import (
	"testing"

	"github.com/setpoint/setpoint/controller/platforms"
	"github.com/setpoint/setpoint/internal/model"
)

func TestEveryRowIsComplete(t *testing.T) {
	for _, p := range platforms.All() {
		c := platforms.Default(p)
		if got := c.Settings().Platform; got != p {
			t.Errorf("the default of %s is a config for %s", p, got)
		}
		if target, has := platforms.Target(p); has && !c.Traits().ScalesOn(target.Signal) {
			t.Errorf("%s cannot scale on its default signal, %s", p, target.Signal)
		}
		first, second := platforms.HealthChecks(p), platforms.HealthChecks(p)
		if p != model.CloudRun && (first.Readiness == nil || first.Readiness == second.Readiness) { // it makes none
			t.Errorf("%s does not give each caller a readiness check of its own", p)
		}
	}
}

func TestNoNameMeansTheBuiltInController(t *testing.T) {
	if got := platforms.Default("").Settings().Platform; got != model.Builtin {
		t.Errorf("it is %s", got)
	}
}

func TestOnlyServerlessPlatformsCannotScaleWorkers(t *testing.T) {
	for _, p := range platforms.All() {
		requests, jobs := platforms.Scales(p, model.Requests), platforms.Scales(p, model.Jobs)
		if !requests || jobs == (p == model.Knative || p == model.CloudRun) {
			t.Errorf("%s scales on requests: %v, and on jobs: %v", p, requests, jobs)
		}
	}
}

func TestAFileWithNoAutoscalerIsToldWhatIsWanted(t *testing.T) {
	for name, want := range map[string]string{
		"empty.yaml": "!empty.yaml has no autoscaler. It has no Kubernetes object: want a HorizontalPodAutoscaler, " +
			"a KEDA ScaledObject, a Knative Service, a Cloud Run Service, Terraform or CloudFormation",
		"empty.tf": "!it has no scaling policy: want an aws_autoscaling_policy, " +
			"aws_appautoscaling_policy, google_compute_autoscaler or google_cloud_run_v2_service whose count is not 0",
	} {
		reads(t, folderOf(model.File{Name: name}), name, query, want)
	}
}
