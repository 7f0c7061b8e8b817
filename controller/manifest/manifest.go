// Package manifest reads, edits and writes Kubernetes objects in YAML or JSON.
package manifest

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"regexp"
	"strings"

	"go.yaml.in/yaml/v3"

	"github.com/setpoint/setpoint/controller"
	"github.com/setpoint/setpoint/internal/model"
)

// File is a parsed file, and the first thing found wrong in it.
type File struct {
	Name    string
	Objects []Node
	// Platform is the one that the user says it is for, if any.
	Platform model.Platform
	// Rendered is set if it was made from other files, so that its own lines mean nothing to the user.
	Rendered bool

	text []byte
	docs []*yaml.Node
	// read has the keys that have been asked for.
	read map[*yaml.Node]bool
	err  error
}

// Parse takes the objects out of every document and List.
func Parse(name string, text []byte) *File {
	f := &File{Name: name, text: text, read: map[*yaml.Node]bool{}}
	stream := yaml.NewDecoder(bytes.NewReader(text))
	for {
		var doc yaml.Node
		err := stream.Decode(&doc)
		if errors.Is(err, io.EOF) {
			return f
		}
		if err != nil {
			f.err = fmt.Errorf("%s is not YAML or JSON: %s", name, strings.TrimPrefix(err.Error(), "yaml: "))
			return f
		}
		f.add(doc.Content[0])
	}
}

func (f *File) add(doc *yaml.Node) {
	root := Node{file: f, value: doc, path: []step{{index: len(f.docs)}}}
	f.docs = append(f.docs, doc)
	if doc.Kind != yaml.MappingNode {
		return
	}
	if strings.HasSuffix(root.Kind(), "List") {
		f.Objects = append(f.Objects, root.Get("items").Items()...)
	} else {
		f.Objects = append(f.Objects, root)
	}
}

// Documents lists them, whatever they hold.
func (f *File) Documents() (all []Node) {
	for i, doc := range f.docs {
		all = append(all, Node{file: f, value: doc, path: []step{{index: i}}})
	}
	return all
}

// Candidates lists the objects that are a platform's autoscalers, each with the way to read it.
func (f *File) Candidates(
	isAutoscaler func(Node) bool, read func(Node, controller.Query) *controller.Source,
) (all []controller.Candidate) {
	for _, object := range f.Objects {
		if isAutoscaler(object) {
			all = append(all, controller.Candidate{
				Names:  object.Names(),
				Scales: scaledBy(object, "scaleTargetRef"),
				Read: func(q controller.Query) *controller.Source {
					s := read(object, q)
					s.Object = YAML(object.value)
					return s
				},
			})
		}
	}
	return all
}

var template = regexp.MustCompile(`(?m)^[^#"'\n]*\{\{`)

// Err is the first problem.
func (f *File) Err() error {
	if f.err != nil && f.IsTemplate() {
		return fmt.Errorf("%s is a Helm template: give the chart's folder, which has Chart.yaml, "+
			"or the output of `helm template`", f.Name)
	}
	return f.err
}

// IsTemplate reports whether the file has Helm's braces outside quotes and comments.
func (f *File) IsTemplate() bool { return template.Match(f.text) }
