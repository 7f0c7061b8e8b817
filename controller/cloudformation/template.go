// Package cloudformation reads a template's scaling as the Terraform resources that are the same to AWS.
package cloudformation

import (
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"regexp"
	"slices"
	"strings"

	"github.com/zclconf/go-cty/cty"
	"go.yaml.in/yaml/v3"

	"github.com/setpoint/setpoint/controller"
	"github.com/setpoint/setpoint/controller/terraform"
)

var (
	resourcesKey = regexp.MustCompile(`(?m)^Resources\s*:|"Resources"\s*:\s*\{`)
	awsType      = regexp.MustCompile(`Type"?\s*:\s*["']?AWS::`)
	kubernetes   = regexp.MustCompile(`(?m)^apiVersion:`)
)

// IsTemplate reports whether a text is one, in YAML or JSON.
func IsTemplate(text []byte) bool {
	return resourcesKey.Match(text) && awsType.Match(text) && !kubernetes.Match(text)
}

type template struct {
	Parameters map[string]struct {
		Type    string  `yaml:"Type"`
		Default *string `yaml:"Default"`
	} `yaml:"Parameters"`
	Mappings   yaml.Node            `yaml:"Mappings"`
	Conditions map[string]yaml.Node `yaml:"Conditions"`
	Resources  map[string]resource  `yaml:"Resources"`

	given map[string]string
	// budget bounds the work that aliases and conditions can multiply.
	budget int
}

type resource struct {
	Type       string    `yaml:"Type"`
	Condition  string    `yaml:"Condition"`
	Properties yaml.Node `yaml:"Properties"`
}

// Load reads a template, with the parameters in some files.
func Load(fsys fs.FS, name string, text []byte, parameterFiles []string) (*terraform.Module, error) {
	const mostValues = 200_000 // a stated limit
	t := &template{given: map[string]string{}, budget: mostValues}
	if err := yaml.Unmarshal(text, t); err != nil {
		return nil, fmt.Errorf("%s is not a CloudFormation template that can be read: %w", name, err)
	}
	for _, file := range parameterFiles {
		if err := t.takeParameters(fsys, file); err != nil {
			return nil, err
		}
	}
	for _, key := range slices.Sorted(maps.Keys(t.given)) {
		if _, known := t.Parameters[key]; !known {
			return nil, fmt.Errorf("--var-file sets the parameter %.80q, which %s does not have", key, name)
		}
	}
	c := t.convert()
	if t.budget < 0 {
		return nil, errors.New(name + " has too many values, or conditions that rest on each other")
	}
	return terraform.FromValues(name, c.instances, c.spell), nil
}

// takeParameters reads the list that the AWS CLI takes, or the object that CodePipeline and Copilot write.
func (t *template) takeParameters(fsys fs.FS, name string) error {
	text, err := controller.ReadText(fsys, name)
	if err != nil {
		return err
	}
	var list []map[string]string
	var object struct {
		Parameters map[string]string `yaml:"Parameters"`
	}
	if yaml.Unmarshal(text, &list) != nil && (yaml.Unmarshal(text, &object) != nil || object.Parameters == nil) {
		return fmt.Errorf("%s has no parameters: want a list of ParameterKey and ParameterValue, "+
			"or an object with Parameters", name)
	}
	for _, p := range list {
		t.given[p["ParameterKey"]] = p["ParameterValue"]
	}
	for key, value := range object.Parameters {
		t.given[key] = value
	}
	return nil
}

var null = cty.NullVal(cty.DynamicPseudoType)

// value works out a node. Every single value is a string, as it is to CloudFormation.
func (t *template) value(n *yaml.Node) cty.Value {
	t.budget--
	switch {
	case t.budget < 0 || n.Kind == 0 || n.ShortTag() == "!!null":
		return null
	case n.Kind == yaml.AliasNode:
		return t.value(n.Alias)
	case !strings.HasPrefix(n.ShortTag(), "!!"):
		untagged := *n
		untagged.Tag = ""
		return t.call(n.Tag[1:], t.value(&untagged))
	case n.ShortTag() == "!!bool":
		return cty.StringVal(strings.ToLower(n.Value))
	case n.Kind == yaml.ScalarNode:
		return cty.StringVal(n.Value)
	case n.Kind == yaml.MappingNode:
		return t.mapping(n.Content)
	}
	var items []cty.Value
	for _, item := range n.Content {
		items = append(items, t.value(item))
	}
	return cty.TupleVal(items)
}

func (t *template) mapping(pairs []*yaml.Node) cty.Value {
	all := map[string]cty.Value{}
	for i := 0; i < len(pairs); i += 2 {
		key, v := pairs[i].Value, t.value(pairs[i+1])
		function, isFunction := strings.CutPrefix(key, "Fn::")
		if len(pairs) == 2 && (isFunction || key == "Ref" || key == "Condition") {
			return t.call(function, v)
		}
		all[key] = v
	}
	return cty.ObjectVal(all)
}
