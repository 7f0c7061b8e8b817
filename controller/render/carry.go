package render

import (
	"encoding/json"
	"iter"
	"maps"
	"regexp"
	"slices"

	"github.com/setpoint/setpoint/controller"
	"github.com/setpoint/setpoint/controller/manifest"
	"github.com/setpoint/setpoint/internal/model"
)

// renderer is Helm or Kustomize.
type renderer interface {
	render(controller.Folder) ([]byte, error)
	// attempts yields edits of the folder that might make a change, the likeliest first.
	attempts(controller.Folder, change) iter.Seq[controller.Patched]
	// where is the place to make it by hand.
	where(controller.Folder, change) string
}

func renderWith(r renderer, f controller.Folder) (*Rendered, error) {
	text, err := r.render(f)
	if err != nil {
		return nil, err
	}
	out := &Rendered{File: parse(f, text)}
	out.Carry = func(wanted string) (controller.Patched, error) {
		again, err := r.render(f)
		if err != nil {
			return controller.Patched{}, err
		}
		s := search{renderer: r, folder: f, wanted: parse(f, []byte(wanted))}
		s.random = changes(out.File, parse(f, again))
		return s.carry(out.File), nil
	}
	return out, nil
}

// change is a value that differs in an object. was or now is nil if only the other is there.
type change struct {
	object   manifest.Node
	at       path
	was, now any
}

func identity(object manifest.Node) string { return object.Kind() + "/" + object.Names()[1] }

func (c change) overlaps(other change) bool {
	return identity(c.object) == identity(other.object) && c.at.overlaps(other.at)
}

// changes are those in the objects that both files have.
func changes(was, now *manifest.File) (all []change) {
	earlier := map[string]manifest.Node{}
	for _, object := range was.Objects {
		earlier[identity(object)] = object
	}
	for _, object := range now.Objects {
		if before, had := earlier[identity(object)]; had {
			all = append(all, change{object: object, was: before.Data(), now: object.Data()}.parts()...)
		}
	}
	return all
}

func (c change) parts() (all []change) {
	was, now := children(c.was), children(c.now)
	switch {
	case same(c.was, c.now):
		return nil
	case was == nil || now == nil:
		return []change{c}
	}
	for _, step := range inOrder(was, now) {
		all = append(all, change{object: c.object, at: c.at.then(step), was: was[step], now: now[step]}.parts()...)
	}
	return all
}

// search edits a folder until it renders as is wanted. An edit is kept if it makes a change and no other.
type search struct {
	renderer
	folder controller.Folder
	wanted *manifest.File
	// random is what differs from one rendering to the next, as a generated password does.
	random []change
	todo   []change
	files  map[string]model.File
	copies bool
}

func (s *search) carry(was *manifest.File) (done controller.Patched) {
	s.files = map[string]model.File{}
	s.todo = s.left(was)
	for _, c := range s.todo {
		if slices.ContainsFunc(s.todo, c.overlaps) && !s.try(c) {
			done.ByHand = append(done.ByHand, s.byHand(c))
		}
	}
	for _, name := range slices.Sorted(maps.Keys(s.files)) {
		done.Files = append(done.Files, s.files[name])
	}
	done.Copies = s.copies
	return done
}

// digest is in the keys by which a chart restarts pods when any of its values change.
var digest = regexp.MustCompile(`(?i)checksum|hash`)

func (s *search) left(rendered *manifest.File) []change {
	return slices.DeleteFunc(changes(rendered, s.wanted), func(c change) bool {
		return digest.MatchString(c.at.key()) || slices.ContainsFunc(s.random, c.overlaps)
	})
}

func (s *search) try(c change) bool {
	const mostTries = 25 // assumed: each takes a rendering
	tries := 0
	for attempt := range s.attempts(s.folder, c) {
		if tries++; tries > mostTries {
			break
		}
		if len(attempt.Files) > 0 && s.keeps(attempt.Files, c) {
			s.copies = s.copies || attempt.Copies
			return true
		}
	}
	return false
}

func (s *search) keeps(files []model.File, c change) bool {
	next := s.folder.With(files...)
	text, err := s.render(next)
	rendered := parse(next, text)
	if err != nil || rendered.Err() != nil || len(rendered.Objects) != len(s.wanted.Objects) {
		return false
	}
	left := s.left(rendered)
	unwanted := func(other change) bool { return c.overlaps(other) || !slices.ContainsFunc(s.todo, other.overlaps) }
	if slices.ContainsFunc(left, unwanted) {
		return false
	}
	s.folder = next
	s.todo = left
	for _, f := range files {
		s.files[f.Name] = f
	}
	return true
}

func (s *search) byHand(c change) model.Edit {
	edit := model.Edit{Where: s.where(s.folder, c), Setting: c.at.String() + " of the " + c.object.Kind()}
	if c.now != nil {
		value, _ := json.Marshal(c.now) // it is plain data
		edit.Value = string(value)
	}
	return edit
}

// set is a document's file with a value put in, and is empty if that cannot be done.
func set(doc manifest.Node, at path, v any) []model.File {
	e := manifest.Edit(doc)
	setEach(e, doc, at, v)
	return filesOf(e)
}

// setEach goes key by key, since the file may have a part of a mapping already.
func setEach(e *manifest.Editor, doc manifest.Node, at path, v any) {
	mapping, isMapping := v.(map[string]any)
	if !isMapping || !at.from(doc).Exists() {
		e.Set(at.from(doc), v)
		return
	}
	for _, key := range slices.Sorted(maps.Keys(mapping)) {
		setEach(e, doc, at.then(key), mapping[key])
	}
}

func filesOf(e *manifest.Editor) []model.File {
	done, err := e.Done()
	if err != nil {
		return nil
	}
	return done.Files
}
