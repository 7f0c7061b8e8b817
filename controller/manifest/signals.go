package manifest

import (
	"encoding/json"
	"maps"

	"go.yaml.in/yaml/v3"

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

// Annotated adds to a query what an object's annotation says.
func Annotated(object Node, q controller.Query) controller.Query {
	metrics, at := map[string]controller.Metric{}, object.Get("metadata", "annotations", signalsKey)
	if at.Exists() && json.Unmarshal([]byte(at.Text()), &metrics) != nil {
		at.Fail("want it as Setpoint wrote it, or removed")
	}
	maps.DeleteFunc(metrics, func(_ string, m controller.Metric) bool { return m.Scale <= 0 })
	maps.Copy(metrics, q.Metrics)
	q.Metrics = metrics
	return q
}

// Embedded reads a value that is itself JSON, with its keys begun in lower case.
func (n Node) Embedded() Node {
	var doc yaml.Node
	if yaml.Unmarshal([]byte(n.Text()), &doc) != nil {
		n.Fail("want JSON")
	}
	var adopt func(y *yaml.Node)
	adopt = func(y *yaml.Node) {
		y.Line = n.y.Line
		for i, c := range y.Content {
			if adopt(c); y.Kind == yaml.MappingNode && i%2 == 0 && c.Value != "" {
				c.Value = string(c.Value[0]|0x20) + c.Value[1:]
			}
		}
	}
	if len(doc.Content) > 0 {
		adopt(&doc)
		n.y = doc.Content[0]
	}
	return n
}
