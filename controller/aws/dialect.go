package aws

import (
	"strings"

	"github.com/setpoint/setpoint/internal/model"
)

// dialect is how Terraform spells one of the two platforms.
type dialect struct {
	platform model.Platform
	// The types of resource.
	groupType, policyType, actionType string
	// The other resources point at the group by setting linkKey to its linkAttribute.
	linkKey, linkAttribute string
	// The arguments that bound the group, and the one that names a scheduled action.
	minKey, maxKey, actionNameKey  string
	trackingBlock, predictiveBlock string
	// CPU has one name for tracking and one for prediction. namespace is its place in CloudWatch.
	trackedCPU, predictedCPU, namespace string
}

var ec2Dialect = &dialect{
	platform:        model.EC2,
	groupType:       "aws_autoscaling_group",
	policyType:      "aws_autoscaling_policy",
	actionType:      "aws_autoscaling_schedule",
	linkKey:         "autoscaling_group_name",
	linkAttribute:   "name",
	minKey:          "min_size",
	maxKey:          "max_size",
	actionNameKey:   "scheduled_action_name",
	trackingBlock:   "target_tracking_configuration",
	predictiveBlock: "predictive_scaling_configuration",
	trackedCPU:      "ASGAverageCPUUtilization",
	predictedCPU:    "ASGCPUUtilization",
	namespace:       "AWS/EC2",
}

var ecsDialect = &dialect{
	platform:        model.ECS,
	groupType:       "aws_appautoscaling_target",
	policyType:      "aws_appautoscaling_policy",
	actionType:      "aws_appautoscaling_scheduled_action",
	linkKey:         "resource_id",
	linkAttribute:   "resource_id",
	minKey:          "min_capacity",
	maxKey:          "max_capacity",
	actionNameKey:   "name",
	trackingBlock:   "target_tracking_scaling_policy_configuration",
	predictiveBlock: "predictive_scaling_policy_configuration",
	trackedCPU:      "ECSServiceAverageCPUUtilization",
	predictedCPU:    "ECSServiceCPUUtilization",
	namespace:       "AWS/ECS",
}

// The types of policy, which both spell alike. ECS has no simple one.
const (
	simpleScaling     = "SimpleScaling"
	stepScaling       = "StepScaling"
	trackingScaling   = "TargetTrackingScaling"
	predictiveScaling = "PredictiveScaling"
)

// The count of requests has one name for tracking and one for prediction.
const (
	trackedRequests   = "ALBRequestCountPerTarget"
	predictedRequests = "ALBRequestCount"
)

// trackedMemory is known only to ECS.
const trackedMemory = "ECSServiceAverageMemoryUtilization"

// ownNamespace holds the custom metrics of an export, each named after its signal.
const ownNamespace = "Setpoint"

// countsRequests reports whether a metric in CloudWatch is the load balancer's count.
func countsRequests(metric string) bool { return strings.HasPrefix(metric, "RequestCount") }

// statisticOf is how an alarm is taken to sum a metric up over its period.
func statisticOf(metric string) string {
	if countsRequests(metric) {
		return "Sum"
	}
	return "Average"
}

// pointAt is the arguments by which a resource belongs to a group.
func (d *dialect) pointAt(group expr) body {
	if d.platform == model.EC2 {
		return body{d.linkKey, group}
	}
	return body{d.linkKey, group, "scalable_dimension", "ecs:service:DesiredCount", "service_namespace", "ecs"}
}
