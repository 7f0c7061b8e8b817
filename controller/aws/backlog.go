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

func backlogVariables() body {
	return slices.Concat(
		terraform.Variable("backlog_namespace", "string",
			"Where the queue's length is published once a minute: AWS/SQS, or your own"),
		terraform.Variable("backlog_metric", "string", "Its name: "+sqsMetric+" for SQS"),
		terraform.Variable("backlog_dimension", "object({ name = string, value = string })",
			"Its dimension: QueueName and the queue's name for SQS"))
}

func (w *writer) backlogPerInstance() body {
	queue := body{
		"namespace", expr("var.backlog_namespace"),
		"metric_name", expr("var.backlog_metric"),
		"dimensions", dimension(expr("var.backlog_dimension.name"), expr("var.backlog_dimension.value")),
	}
	return body{
		"metrics", operand("m1", string(model.Backlog), queue),
		"metrics", operand("m2", "workers", w.fleetSize()),
		"metrics", body{"id", "e1", "label", "backlog per worker", "expression", "m1 / m2", "return_data", true},
	}
}

// fleetSize is the metric that counts the workers.
func (w *writer) fleetSize() body {
	if !w.ecs() {
		return body{
			"namespace", "AWS/AutoScaling",
			"metric_name", instancesMetric,
			"dimensions", dimension("AutoScalingGroupName", w.group),
		}
	}
	// A service's id is service/CLUSTER/NAME.
	part := func(i int) expr { return expr(fmt.Sprintf(`split("/", %s)[%d]`, w.group, i)) }
	return body{
		"namespace", "ECS/ContainerInsights",
		"metric_name", tasksMetric,
		"dimensions", dimension("ClusterName", part(1)),
		"dimensions", dimension("ServiceName", part(2)),
	}
}

func operand(id, label string, metric body) body {
	stat := body{"stat", "Average", "metric", metric}
	return body{"id", id, "label", label, "return_data", false, "metric_stat", stat}
}

func dimension(name, value any) body { return body{"name", name, "value", value} }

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
