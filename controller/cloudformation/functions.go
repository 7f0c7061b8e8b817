package cloudformation

import (
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/hashicorp/hcl/v2"
	"github.com/zclconf/go-cty/cty"

	"github.com/setpoint/setpoint/controller/terraform"
)

// call works out an intrinsic function. One that cannot be is unknown, and keeps all that it refers to.
func (t *template) call(name string, argument cty.Value) cty.Value {
	args := items(argument)
	first := terraform.Text(args[0])
	switch {
	case name == "Ref":
		return t.ref(first)
	case name == "GetAtt":
		id, _, _ := strings.Cut(first, ".")
		return t.ref(id)
	case name == "Condition":
		return t.condition(first)
	case name == "If" && len(args) == 3:
		return choose(t.condition(first), args[1], args[2])
	case name == "FindInMap" && len(args) >= 3:
		return t.findInMap(args)
	case name == "Sub":
		for _, found := range substituted.FindAllStringSubmatch(first, -1) {
			args = append(args, t.ref(found[1]))
		}
	}
	_, marks := cty.TupleVal(args).UnmarkDeep()
	if holds, known := logic(name, args); known {
		return cty.StringVal(strconv.FormatBool(holds)).WithMarks(marks)
	}
	if name == "Sub" && len(args) == 2 && substituted.FindString(first)+"}" == first {
		return args[1]
	}
	if cty.TupleVal(args).IsWhollyKnown() {
		return terraform.Unknown("Fn::" + name).WithMarks(marks)
	}
	return cty.DynamicVal.WithMarks(marks)
}

var substituted = regexp.MustCompile(`\$\{([\w:]+)`)

// items has at least one.
func items(v cty.Value) []cty.Value {
	if plain, _ := v.Unmark(); plain.Type().IsTupleType() && plain.LengthInt() > 0 {
		return plain.AsValueSlice()
	}
	return []cty.Value{v}
}

func logic(name string, args []cty.Value) (holds, known bool) {
	var texts []string
	for _, arg := range args {
		texts = append(texts, terraform.Text(arg))
	}
	known = cty.TupleVal(args).IsWhollyKnown()
	switch name {
	case "Equals":
		return texts[0] == texts[len(texts)-1], known
	case "Not":
		return texts[0] == "false", known
	case "And":
		return !slices.Contains(texts, "false"), known || slices.Contains(texts, "false")
	case "Or":
		return slices.Contains(texts, "true"), known || slices.Contains(texts, "true")
	}
	return false, false
}

func choose(condition, yes, no cty.Value) cty.Value {
	switch terraform.Text(condition) {
	case "true":
		return yes.WithSameMarks(condition)
	case "false":
		return no.WithSameMarks(condition)
	}
	return condition
}

func (t *template) condition(name string) cty.Value {
	written := t.Conditions[name]
	return t.value(&written)
}

func (t *template) findInMap(args []cty.Value) cty.Value {
	v := t.value(&t.Mappings)
	for _, key := range args[:3] {
		if !key.IsKnown() {
			return key
		}
		v, _ = hcl.Index(v, key, nil) // one that is not there is unknown
	}
	return v
}

func (t *template) ref(name string) cty.Value {
	parameter, isParameter := t.Parameters[name]
	given, isGiven := t.given[name]
	stored := strings.HasPrefix(parameter.Type, "AWS::SSM::") // its value is only the name of the real one
	switch {
	case name == "AWS::NoValue":
		return null
	case !isParameter:
		return terraform.Reference(kinds[t.Resources[name].Type], name)
	case isGiven && !stored:
		return cty.StringVal(given)
	case parameter.Default != nil && !stored:
		return terraform.Default("the parameter "+name, cty.StringVal(*parameter.Default))
	}
	return terraform.Unknown("the parameter " + name)
}
