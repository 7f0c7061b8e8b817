package manifest

import (
	"encoding/json"
	"maps"

	"github.com/setpoint/setpoint/controller"
)

// signalsKey is the annotation in which an export says what its custom metrics stand for.
const signalsKey = "setpoint/signals"

// Signals is the metadata that holds that annotation, if there are any.
func Signals(metrics map[string]controller.Metric) Map {
	if len(metrics) == 0 {
		return nil
	}
	return Map{"annotations", Map{signalsKey, flow(metrics)}}
}

// SetSignals writes that annotation on an object.
func (e *Editor) SetSignals(object Node, metrics map[string]controller.Metric) {
	e.Set(object.Get("metadata", "annotations", signalsKey), flow(metrics))
}

// Annotated adds to a query what an object's annotation says.
func Annotated(object Node, q controller.Query) controller.Query {
	metrics := map[string]controller.Metric{}
	at := object.Get("metadata", "annotations", signalsKey)
	if at.Exists() && json.Unmarshal([]byte(at.Text()), &metrics) != nil {
		at.Fail("want it as Setpoint wrote it, or removed")
	}
	maps.DeleteFunc(metrics, func(_ string, m controller.Metric) bool { return m.Scale <= 0 })
	maps.Copy(metrics, q.Metrics)
	q.Metrics = metrics
	return q
}
