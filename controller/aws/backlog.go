package aws

import (
	"fmt"
	"slices"

	"github.com/setpoint/setpoint/controller/terraform"
	"github.com/setpoint/setpoint/internal/model"
)

// Backlog per instance is metric math: a queue's length over the size of the fleet.

const (
	instancesMetric = "GroupInServiceInstances"
	tasksMetric     = "RunningTaskCount"
	sqsMetric       = "ApproximateNumberOfMessagesVisible"
)

func (c *Config) tracksBacklog() bool {
	return slices.ContainsFunc(c.Tracking, func(t Tracking) bool { return t.Signal == model.Backlog })
}

func backlogVariables() body {
	return slices.Concat(
		terraform.Variable("backlog_namespace", "string", "Where the queue's length is published once a minute: AWS/SQS, or your own"),
		terraform.Variable("backlog_metric", "string", "Its name: "+sqsMetric+" for SQS"),
		terraform.Variable("backlog_dimension", "object({ name = string, value = string })", "Its dimension: QueueName and the queue's name for SQS"))
}

func (w *writer) backlogPerInstance() body {
	metric := func(id, label string, of ...any) body {
		return body{"metrics", body{"id", id, "label", label, "return_data", false, "metric_stat", body{"stat", "Average", "metric", body(of)}}}
	}
	dimension := func(name, value any) body { return body{"name", name, "value", value} }
	fleet := metric("m2", "workers", "namespace", "AWS/AutoScaling", "metric_name", instancesMetric, "dimensions", dimension("AutoScalingGroupName", w.to[1]))
	if w.ecs() {
		part := func(i int) expr { return expr(fmt.Sprintf(`split("/", %s)[%d]`, w.to[1], i)) }
		fleet = metric("m2", "workers", "namespace", "ECS/ContainerInsights", "metric_name", tasksMetric,
			"dimensions", dimension("ClusterName", part(1)), "dimensions", dimension("ServiceName", part(2)))
	}
	return slices.Concat(
		metric("m1", string(model.Backlog), "namespace", expr("var.backlog_namespace"), "metric_name", expr("var.backlog_metric"),
			"dimensions", dimension(expr("var.backlog_dimension.name"), expr("var.backlog_dimension.value"))),
		fleet, body{"metrics", body{"id", "e1", "label", "backlog per worker", "expression", "m1 / m2", "return_data", true}})
}

// isBacklogPerInstance recognises such math on an SQS queue, or on a metric labelled backlog.
func isBacklogPerInstance(custom terraform.Block) bool {
	var queue, fleet, formula string
	for _, m := range custom.Blocks("metrics") {
		switch name := m.Block("metric_stat").Block("metric").Label("metric_name"); {
		case name == instancesMetric, name == tasksMetric:
			fleet = m.Label("id")
		case name == sqsMetric, m.Label("label") == string(model.Backlog):
			queue = m.Label("id")
		default:
			formula += m.Label("expression")
		}
	}
	return queue != "" && fleet != "" && (formula == queue+" / "+fleet || formula == queue+"/"+fleet)
}
