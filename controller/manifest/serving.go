package manifest

import (
	"crypto/sha256"
	"fmt"
	"regexp"
	"strings"

	"github.com/setpoint/setpoint/controller"
	"github.com/setpoint/setpoint/internal/model"
)

// Knative and Cloud Run are both written as a Service of Knative's API.

// googleMarks are a label or an annotation of Google's, or a project's number as the namespace.
var googleMarks = regexp.MustCompile(`"(run|cloud)\.googleapis\.com/|"namespace":"?\d{6,}`)

// ServedBy is the platform of such a Service, and is empty for any other object.
func ServedBy(o Node) model.Platform {
	switch said := o.file.Platform; {
	case o.Kind() != "Service" || !strings.HasPrefix(o.Get("apiVersion").Text(), "serving.knative.dev/"):
		return ""
	case said == model.CloudRun:
		return said
	case googleMarks.MatchString(o.Get("metadata").JSON() + o.Get("spec", "template", "metadata").JSON()):
		return model.CloudRun
	}
	return model.Knative
}

// Annotation finds one under the spelling that the file has, since min-scale is also written minScale.
func Annotation(metadata Node, name string) Node {
	all := metadata.Get("annotations")
	for key := range all.Strings() {
		if strings.EqualFold(strings.ReplaceAll(key, "-", ""), strings.ReplaceAll(name, "-", "")) {
			return all.Get(key)
		}
	}
	return all.Get(name)
}

// CheckTraffic finds the revisions that serve and that a change to the template would not reach.
func CheckTraffic(s *controller.Source, service Node) {
	newest := service.Get("spec", "template", "metadata", "name").Text()
	for _, route := range service.Get("spec", "traffic").Items() {
		to := route.Get("revisionName").Text()
		if to != "" && to != newest && route.Get("percent").Int(0, 0, 100) > 0 {
			s.Has(model.OldRevision, to)
		}
	}
}

var tunedSuffix = regexp.MustCompile(`-t[0-9a-f]{4}$`)

// NextRevision is a name for the revision that follows one, with some content.
func NextRevision(name, content string) string {
	const longest = 63 - len("-t0000")
	name = tunedSuffix.ReplaceAllString(name, "")
	return fmt.Sprintf("%.*s-t%.2x", longest, name, sha256.Sum256([]byte(content)))
}

// NewRevision comes after the edits to a Service. One whose template has changed is refused if it keeps
// its name, so that is removed, or changed along with any traffic that is sent to it.
func (e *Editor) NewRevision(service Node) {
	name := service.Get("spec", "template", "metadata", "name")
	if e.file == e.original || !name.Exists() {
		return
	}
	next := NextRevision(name.Text(), string(e.file.text))
	var pinned bool
	for _, route := range service.Get("spec", "traffic").Items() {
		if to := route.Get("revisionName"); to.Text() == name.Text() {
			e.Set(to, next)
			pinned = true
		}
	}
	if pinned {
		e.Set(name, next)
	} else {
		e.Remove(name)
	}
}
