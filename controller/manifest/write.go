package manifest

import (
	"bytes"
	"encoding/json"
	"strings"

	"go.yaml.in/yaml/v3"

	"github.com/setpoint/setpoint/controller"
)

// Map is a mapping to write, as its keys and values in turn. It keeps their order,
// and leaves out a value that is nil or an empty string.
type Map []any

func (m Map) pairs(yield func(string, any) bool) {
	for i := 0; i < len(m); i += 2 {
		v := m[i+1]
		if v == nil || v == "" {
			continue
		}
		if !yield(m[i].(string), v) {
			return
		}
	}
}

// MarshalYAML implements yaml.Marshaler.
func (m Map) MarshalYAML() (any, error) {
	out := &yaml.Node{Kind: yaml.MappingNode}
	for key, v := range m.pairs {
		var value yaml.Node
		if err := value.Encode(v); err != nil {
			return nil, err
		}
		out.Content = append(out.Content, &yaml.Node{Kind: yaml.ScalarNode, Value: key}, &value)
	}
	return out, nil
}

// MarshalJSON implements json.Marshaler.
func (m Map) MarshalJSON() ([]byte, error) {
	var entries []string
	for key, v := range m.pairs {
		entries = append(entries, flow(key)+": "+flow(v))
	}
	return []byte("{" + strings.Join(entries, ", ") + "}"), nil
}

// flow is a value as JSON, which is YAML too.
func flow(v any) string {
	text, _ := json.Marshal(v) // only plain data is written
	return string(text)
}

// YAML writes a value under lines of comment.
func YAML(v any, comments ...string) string {
	var out bytes.Buffer
	out.WriteString(controller.Comments(comments))
	encoder := yaml.NewEncoder(&out)
	encoder.SetIndent(2)
	_ = encoder.Encode(v) // only plain data is written
	return out.String()
}
