package scenarios

import (
	"encoding/json"
	"net/http"
	"reflect"
	"slices"
	"strings"
	"time"

	"github.com/setpoint/setpoint/internal/units"
)

type schema map[string]any

func matching(pattern string) schema { return schema{"type": "string", "pattern": pattern} }

func requiring(key string) schema { return schema{"required": []string{key}} }

// forms narrows the types that are written as one value. It catches a missing
// unit, and leaves the finer points to the parser.
var forms = map[reflect.Type][]schema{
	reflect.TypeFor[time.Duration](): {matching(`^[\d.].*[a-z]$`), {"const": 0}},
	reflect.TypeFor[units.Rate]():    {matching(`^[\d.].*(/|[rR][pP])`)},
	reflect.TypeFor[level]():         {matching(`^[\d.].*(/|[rR][pP]|[xX×])`)},
	reflect.TypeFor[units.Share]():   {matching(`^[\d.].*%$`), {"const": 0}},
	reflect.TypeFor[weight]():        {matching(`^[\d.]+$`), {"type": "number", "exclusiveMinimum": 0}},
	reflect.TypeFor[interval]():      {matching(intervalText.String())},
	reflect.TypeFor[status](): {
		matching(`^\w+$`),
		{"type": "integer", "minimum": 0, "maximum": highestGRPCStatus},
		{"type": "integer", "minimum": http.StatusOK, "maximum": highestStatus},
	},
	reflect.TypeFor[units.Cores](): {
		matching(`^[\d.]+\s*m?$`),
		{"type": "number", "minimum": 0.01, "maximum": 96}, // the limits of units.ParseCores
	},
	reflect.TypeFor[percentile](): {
		matching(`^[pP]?[\d.]+\s*%?$`),
		{"type": "number", "minimum": minPercentile, "maximum": maxPercentile},
	},
}

// Schema is the JSON Schema of a scenario file. It knows the keys and the form of
// each value, and not the rules between them.
func Schema() []byte {
	defs := definitions{}
	root := defs.object(reflect.TypeFor[file]())
	root["$schema"] = "http://json-schema.org/draft-07/schema#"
	root["title"] = "Setpoint scenario"
	root["type"] = "object"
	root["patternProperties"] = schema{"^x-": true}
	root["definitions"] = defs
	root["required"] = []string{"slo"}
	root["anyOf"] = []schema{requiring("service"), requiring("profile"), requiring("history")}
	defs["slo"]["type"] = "object"
	defs["slo"]["oneOf"] = []schema{requiring("latency"), requiring("wait")}
	data, _ := json.MarshalIndent(root, "", "  ") // plain data always encodes
	return append(data, '\n')
}

// definitions holds each type's schema under its Go name, so renaming a type changes the published schema.
type definitions map[string]schema

// of follows decoder.value.
func (defs definitions) of(t reflect.Type) schema {
	switch {
	case t.Kind() == reflect.Pointer:
		return defs.of(t.Elem())
	case t.Kind() == reflect.Map:
		return schema{"type": []string{"object", "null"}, "additionalProperties": defs.of(t.Elem())}
	case t.Kind() == reflect.Slice: // a lone item is a list of one
		return schema{"anyOf": []schema{{"type": "array", "items": defs.of(t.Elem())}, defs.of(t.Elem())}}
	case isScalar(t):
		return defs.named(t.Name(), scalarSchema(t))
	}
	s := defs.object(t)
	if long, ok := reflect.New(t).Interface().(shorthand); ok {
		s = schema{"anyOf": []schema{s, defs.of(reflect.TypeOf(long.short()))}}
	}
	return defs.named(strings.TrimSuffix(t.Name(), "File"), s)
}

func (defs definitions) named(name string, s schema) schema {
	defs[name] = s
	return schema{"$ref": "#/definitions/" + name}
}

func (defs definitions) object(t reflect.Type) schema {
	properties := schema{}
	for _, key := range keysOf(t) {
		field, _ := fieldFor(t, key)
		properties[key] = defs.of(field.Type)
	}
	return schema{"type": []string{"object", "null"}, "properties": properties, "additionalProperties": false}
}

func scalarSchema(t reflect.Type) schema {
	s := schema{"type": []string{"string", "number", "boolean", "null"}}
	if narrow := forms[t]; narrow != nil {
		withVariable := schema{"type": []string{"string", "null"}, "pattern": `\$\{`}
		s = schema{"anyOf": slices.Concat(narrow, []schema{withVariable})}
	}
	// A parser's refusal says what is allowed.
	if _, err := parsers[t]("\x00"); err != nil {
		s["description"] = strings.TrimPrefix(err.Error(), "want ")
	}
	return s
}
