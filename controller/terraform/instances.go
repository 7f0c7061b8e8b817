package terraform

import (
	"fmt"
	"slices"
	"strconv"

	"github.com/hashicorp/hcl/v2/hclsyntax"
	"github.com/zclconf/go-cty/cty"
)

// instances are what count or for_each makes of a resource or a call.
type instances struct {
	all []instance
	// repeatedBy is count or for_each, and is empty if it has neither.
	repeatedBy string
	unknown    bool
}

type instance struct {
	Block
	key cty.Value
	// called is the module, if it is a call that can be followed.
	called *scope
}

// mostInstances is a stated limit on the resources and the calls in all.
const mostInstances = 20_000

func (s *scope) expand(address string) *instances {
	if s.expanded[address] != nil {
		return s.expanded[address]
	}
	made := &instances{unknown: true} // what a loop of references gets
	s.expanded[address] = made
	syntax := s.blocks[address]
	repeatedBy, elements, cause := s.repetition(syntax)
	s.module.instances += len(elements)
	if s.module.instances > mostInstances {
		s.module.fail(fmt.Errorf("it has more than the limit of %d resources and calls", mostInstances))
		return made
	}
	for _, element := range elements {
		b := s.instance(address, syntax, repeatedBy, element)
		if cause != "" {
			b.guess = fmt.Sprintf("%s in %s, which depends on %s and is taken to make one", repeatedBy, b.address, cause)
		}
		i := instance{Block: b, key: element.key}
		if syntax.Type == moduleType {
			i.called = s.follow(b)
		}
		made.all = append(made.all, i)
	}
	made.repeatedBy = repeatedBy
	made.unknown = cause != ""
	return made
}

// repetition has one element for a block that is not repeated, or whose repeats have an unknown cause.
func (s *scope) repetition(b *hclsyntax.Block) (by string, elements []binding, cause string) {
	if a := b.Body.Attributes["for_each"]; a != nil {
		p := s.at(a.Expr)
		elements, cause = elementsOf(p, p.evaluate())
		return "for_each", elements, cause
	}
	a := b.Body.Attributes["count"]
	if a == nil {
		return "", []binding{{key: cty.DynamicVal}}, ""
	}
	count := s.at(a.Expr).evaluate()
	n, err := strconv.Atoi(Text(count))
	if err != nil {
		n, cause = 1, Cause(count)
	}
	for i := range min(n, mostInstances+1) {
		elements = append(elements, binding{key: cty.NumberIntVal(int64(i)), value: cty.DynamicVal})
	}
	return "count", elements, cause
}

// elementsOf a collection that is unknown are one unknown one, and the cause.
func elementsOf(p place, collection cty.Value) (all []binding, cause string) {
	v, marks := collection.Unmark()
	switch {
	case v.IsNull():
		return nil, ""
	case !v.IsKnown() || !v.CanIterateElements() || v.Type().IsSetType() && !v.Length().IsKnown():
		cause = Cause(collection)
		return []binding{{key: Unknown(cause), value: Unknown(cause)}}, cause
	}
	for key, value := range v.Elements() {
		all = append(all, binding{key: key, value: value.WithMarks(marks), from: p.under(key)})
	}
	return all, ""
}

func (s *scope) instance(address string, syntax *hclsyntax.Block, repeatedBy string, element binding) Block {
	b := Block{module: s.module, Type: syntax.Labels[0], Name: syntax.Labels[len(syntax.Labels)-1]}
	if syntax.Type == moduleType {
		b.Type = moduleType
	}
	b.address = s.prefix() + address
	b.names = []string{b.Name}
	in := s.at(nil)
	switch key := Text(element.key); repeatedBy {
	case "count":
		in = in.binding("count", element)
		b.address += "[" + key + "]"
	case "for_each":
		in = in.binding("each", element)
		b.address += fmt.Sprintf("[%q]", key)
		b.names = []string{key, b.Name}
	}
	if s.caller != nil {
		b.names = slices.Concat(b.names, s.caller.names)
	}
	if b.Name == "this" && len(b.names) > 1 { // by convention it says nothing
		b.names = slices.DeleteFunc(b.names, func(name string) bool { return name == b.Name })
	}
	b.body = newBody(syntax, in, cty.NilVal)
	return b
}

// value is what an expression that refers to them gets.
func (made *instances) value() cty.Value {
	var list []cty.Value
	byKey := map[string]cty.Value{}
	for _, i := range made.all {
		v := Reference(i.Type, i.address)
		if i.called != nil {
			v = i.called.outputs()
		}
		list = append(list, v)
		byKey[Text(i.key)] = v
	}
	switch {
	case made.unknown:
		_, marks := cty.TupleVal(list).UnmarkDeep()
		return cty.DynamicVal.WithMarks(marks)
	case made.repeatedBy == "count":
		return cty.TupleVal(list)
	case made.repeatedBy == "for_each":
		return cty.ObjectVal(byKey)
	}
	return list[0]
}
