package keda

import (
	"fmt"
	"strconv"

	"github.com/setpoint/setpoint/internal/model"
)

// queueTrigger reads the backlog where Setpoint did. Its connection settings name
// variables of the worker's container, so that it holds no secret.
func queueTrigger(c model.Counter) (kind string, metadata map[string]string) {
	switch c.Kind {
	case model.Query:
		return "postgresql", map[string]string{"connectionFromEnv": "DATABASE_URL", "query": c.Name}
	case model.Metric:
		return prometheusTrigger(fmt.Sprintf("sum(%s)", c.Name))
	}
	kind, metadata = "redis", map[string]string{"listName": c.Name}
	if c.Kind == model.Stream {
		// Lag is the only one of its measures that can wake a fleet from zero.
		kind = "redis-streams"
		metadata = map[string]string{
			"stream": c.Name, "consumerGroup": c.Group, "lagCount": "1", "activationLagCount": "0",
		}
	}
	metadata["addressFromEnv"] = "REDIS_ADDRESS"
	if c.Database > 0 {
		metadata["databaseIndex"] = strconv.Itoa(c.Database)
	}
	return kind, metadata
}
