package terraform

import (
	"cmp"
	"encoding/json"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"

	"github.com/zclconf/go-cty/cty"
)

// Instance is a resource whose arguments have been worked out elsewhere.
type Instance struct {
	Type, Name, Address string
	// Values is an object. A nested block is an object in it, or a list of them.
	Values cty.Value
	// Guess says why it may not really be there, if it may not.
	Guess string
}

// FromValues is a module that can be read and not edited. spell names a path of arguments as the file does.
func FromValues(file string, all []Instance, spell func(path []string) string) *Module {
	m := newModule()
	m.names = []string{file}
	if spell != nil {
		m.spell = spell
	}
	for _, i := range all {
		b := Block{module: m, Type: i.Type, Name: i.Name, address: i.Address, body: newBody(nil, place{}, i.Values)}
		b.guess = i.Guess
		b.names = slices.Concat([]string{i.Name}, namesInAddress(i.Address))
		m.Resources = append(m.Resources, b)
	}
	return m
}

var nameInAddress = regexp.MustCompile(`module\.([\w-]+)|\["([^"]*)"\]`)

func namesInAddress(address string) (names []string) {
	for _, found := range nameInAddress.FindAllStringSubmatch(address, -1) {
		names = append(names, found[1]+found[2])
	}
	return names
}

// shown is the output of `terraform show -json`, for the state or for a plan.
type shown struct {
	Values        *shownValues `json:"values"`
	Planned       *shownValues `json:"planned_values"`
	Configuration struct {
		Root configured `json:"root_module"`
	} `json:"configuration"`
}

type shownValues struct {
	Root shownModule `json:"root_module"`
}

type shownModule struct {
	Address   string          `json:"address"`
	Resources []shownResource `json:"resources"`
	Children  []shownModule   `json:"child_modules"`
}

type shownResource struct {
	Address, Mode, Type, Name string
	Index                     any
	Values                    map[string]any
	module                    string
}

// configured says what a plan's arguments refer to, since it has no values for what is yet to be made.
type configured struct {
	Resources []struct {
		Address     string
		Expressions map[string]any
	}
	Calls map[string]struct{ Module configured } `json:"module_calls"`
}

var shownStart = regexp.MustCompile(`^\s*\{\s*"(format_version|version)"\s*:[^{]*"terraform_version"`)

// IsShown reports whether a text is a plan or a state in JSON.
func IsShown(text []byte) bool { return shownStart.Match(text) }

// LoadShown reads a plan or a state in JSON.
func LoadShown(file string, text []byte) (*Module, error) {
	var doc shown
	if err := json.Unmarshal(text, &doc); err != nil {
		return nil, fmt.Errorf("%s is not whole JSON: %w", file, err)
	}
	values := cmp.Or(doc.Planned, doc.Values)
	if values == nil {
		return nil, fmt.Errorf("%s is empty, or is the state as Terraform stores it: %s", file, ShowInstead)
	}
	s := snapshot{resources: values.Root.managed(), expressions: map[string]map[string]any{}}
	s.addExpressions("", doc.Configuration.Root)
	s.findIdentities()
	var all []Instance
	for _, r := range s.resources {
		written := s.expressions[instanceKey.ReplaceAllString(r.Address, "")]
		all = append(all, Instance{Type: r.Type, Name: r.Name, Address: r.Address, Values: s.object(r, r.Values, written)})
	}
	return FromValues(file, all, nil), nil
}

func (m shownModule) managed() (all []shownResource) {
	for _, r := range m.Resources {
		if r.module = m.Address; r.Mode == "managed" {
			all = append(all, r)
		}
	}
	for _, child := range m.Children {
		all = append(all, child.managed()...)
	}
	return all
}

var instanceKey = regexp.MustCompile(`\[("[^"]*"|\d+)\]`)

// snapshot turns the values in JSON into ones that are marked with the resources that they point at.
type snapshot struct {
	resources []shownResource
	// expressions are by address without keys.
	expressions map[string]map[string]any
	identities  map[string][]any
}

func (s *snapshot) addExpressions(prefix string, module configured) {
	for _, r := range module.Resources {
		s.expressions[prefix+r.Address] = r.Expressions
	}
	for name, call := range module.Calls {
		s.addExpressions(prefix+"module."+name+".", call.Module)
	}
}

// findIdentities leaves out names, which are often the same for all of a service's resources.
func (s *snapshot) findIdentities() {
	s.identities = map[string][]any{}
	for _, r := range s.resources {
		for _, key := range []string{"id", "arn", "self_link"} {
			if id, _ := r.Values[key].(string); id != "" {
				s.identities[id] = append(s.identities[id], mention{kind: r.Type, address: r.Address})
			}
		}
	}
}

var (
	// The providers store zero for these when they are not set.
	zeroIsUnset = []string{
		"default_instance_warmup", "estimated_instance_warmup", "datapoints_to_alarm", "max_instance_lifetime",
		"min_adjustment_magnitude", "scaling_adjustment", "period", "single_instance_assignment", "target", "percent",
		"fixed", "time_window_sec", "stabilization_period", "max_instance_count", "max_instance_request_concurrency",
		"container_concurrency", "cpu_utilization", "concurrency_utilization", "max_rate_per_instance",
	}
	// These hold the fleet's present size, which is no setting.
	presentSize = []string{
		"aws_ecs_service.desired_count", "aws_autoscaling_group.desired_capacity",
		"google_compute_instance_group_manager.target_size", "google_compute_region_instance_group_manager.target_size",
	}
)

func (s *snapshot) object(r shownResource, values, written map[string]any) cty.Value {
	all := map[string]cty.Value{}
	for key, expression := range written {
		if _, has := values[key]; !has {
			all[key] = cty.DynamicVal.WithMarks(s.referred(r, expression))
		}
	}
	for key, v := range values {
		list, isList := v.([]any)
		unset := v == nil || v == "" || isList && len(list) == 0 || v == 0.0 && slices.Contains(zeroIsUnset, key)
		if !unset {
			all[key] = s.value(r, v, written[key])
		}
	}
	maps.DeleteFunc(all, func(key string, _ cty.Value) bool { return slices.Contains(presentSize, r.Type+"."+key) })
	return cty.ObjectVal(all)
}

func (s *snapshot) value(r shownResource, v, written any) cty.Value {
	switch v := v.(type) {
	case string:
		return cty.StringVal(v).WithMarks(cty.NewValueMarks(s.identities[v]...))
	case float64:
		return cty.NumberFloatVal(v)
	case bool:
		return cty.BoolVal(v)
	case map[string]any:
		inner, _ := written.(map[string]any)
		return s.object(r, v, inner)
	case []any:
		blocks, _ := written.([]any)
		items := make([]cty.Value, len(v))
		for i := range v {
			items[i] = s.value(r, v[i], append(blocks, nil)[min(i, len(blocks))])
		}
		return cty.TupleVal(items)
	}
	return cty.DynamicVal.WithMarks(s.referred(r, written)) // an item of a list that is yet to be known
}

// referred finds the resources that an expression names. Of several instances, it takes that with the same key.
func (s *snapshot) referred(from shownResource, expression any) cty.ValueMarks {
	parts, _ := expression.(map[string]any)
	references, _ := parts["references"].([]any)
	var exact, sameKey, others []any
	for _, r := range s.resources {
		own := strings.TrimPrefix(r.Address, r.module+".")
		m := mention{kind: r.Type, address: r.Address}
		switch {
		case r.module != from.module:
		case slices.Contains(references, any(own)):
			exact = append(exact, m)
		case !slices.Contains(references, any(r.Type+"."+r.Name)):
		case r.Index == from.Index:
			sameKey = append(sameKey, m)
		default:
			others = append(others, m)
		}
	}
	if len(exact)+len(sameKey) > 0 {
		return cty.NewValueMarks(append(exact, sameKey...)...)
	}
	return cty.NewValueMarks(append(others, mention{address: "a value that is known only after apply"})...)
}
