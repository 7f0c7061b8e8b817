package keda

import (
	"maps"
	"slices"
	"strings"

	"github.com/setpoint/setpoint/controller/manifest"
)

// scaler is how a kind of trigger is written.
type scaler struct {
	// targets are the keys that may have its target, the usual one first.
	targets    []string
	activation string
	// fallback is the documented default of its target.
	fallback float64
	// backlog is set if it counts what waits in a queue.
	backlog bool
}

// onMetric is a scaler whose target must be given.
func onMetric(activation string, targets ...string) scaler {
	return scaler{targets: targets, activation: activation, fallback: manifest.Required}
}

func onQueue(fallback float64, activation string, targets ...string) scaler {
	return scaler{targets: targets, activation: activation, fallback: fallback, backlog: true}
}

var scalers = map[string]scaler{
	"cpu":              onMetric("", "value"),
	"memory":           onMetric("", "value"),
	"prometheus":       onMetric("activationThreshold", "threshold"),
	"postgresql":       onMetric("activationTargetQueryValue", "targetQueryValue"),
	"aws-cloudwatch":   onMetric("activationTargetMetricValue", "targetMetricValue"),
	"datadog":          onMetric("activationQueryValue", "queryValue", "targetValue"),
	"redis":            onQueue(5, "activationListLength", "listLength"),
	"redis-streams":    onQueue(5, "activationLagCount", "pendingEntriesCount", "streamLength", "lagCount"),
	"rabbitmq":         onQueue(20, "activationValue", "value", "queueLength"),
	"aws-sqs-queue":    onQueue(5, "activationQueueLength", "queueLength"),
	"kafka":            onQueue(10, "activationLagThreshold", "lagThreshold"),
	"azure-queue":      onQueue(5, "activationQueueLength", "queueLength"),
	"nats-jetstream":   onQueue(10, "activationLagThreshold", "lagThreshold"),
	"azure-servicebus": onQueue(5, "activationMessageCount", "messageCount"),
}

// family is the kind that another is written as, and counts as.
var family = strings.NewReplacer("-cluster", "", "-sentinel", "", "apache-", "").Replace

// scalerOf guesses at the usual keys for a kind that it does not know.
func scalerOf(kind string) scaler {
	if s, known := scalers[family(kind)]; known {
		return s
	}
	return scaler{targets: []string{"targetValue", "threshold", "value"}, activation: "activationTargetValue"}
}

// targetIn is where a trigger's metadata has its target, or would.
func (s scaler) targetIn(metadata manifest.Node) manifest.Node {
	at := metadata.Get(s.targets[0])
	for _, key := range s.targets {
		if other := metadata.Get(key); other.Exists() {
			at = other
		}
	}
	return at
}

// targetKey is the key that exported metadata has for its target, or else the usual one.
func (s scaler) targetKey(metadata map[string]string) string {
	for _, key := range s.targets {
		if metadata[key] != "" {
			return key
		}
	}
	return s.targets[0]
}

// measureKeys say what a trigger measures.
var measureKeys = []string{
	"containerName", "query", "mode", "queueName", "listName", "stream", "consumerGroup", "topic",
	"partitionLimitation", "allowIdleConsumers", "excludeUnacknowledged", "scaleOnInFlight",
}

// shareable leaves out the metadata that says how to connect, since an export goes into the report.
func (s scaler) shareable(metadata map[string]string) map[string]string {
	maps.DeleteFunc(metadata, func(key, _ string) bool {
		return key != s.activation && !slices.Contains(s.targets, key) && !slices.Contains(measureKeys, key)
	})
	return metadata
}
