package starter

import (
	"cmp"
	"maps"
	"os"
	"path"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
)

// mount is a file or a folder of this machine, or else has no source.
type mount struct {
	source, target string
	readOnly       bool
}

func (p project) mounts(s service) (all []mount) {
	for _, v := range s.Volumes {
		// A variable may hold several parts of the short form, so that is put together and cut again.
		short, isShort := v.(string)
		if !isShort {
			short = strings.TrimPrefix(get(v, "source")+":"+get(v, "target"), ":")
		}
		parts := append(strings.Split(p.resolved(short), ":"), "", "")
		m := mount{source: parts[0], target: cmp.Or(parts[1], parts[0])}
		m.readOnly = parts[2] == "ro" || get(v, "read_only") == "true"
		if !strings.ContainsAny(m.source, "/.") || m.source == m.target { // it is Docker's own
			m.source = ""
		}
		all = append(all, m)
	}
	for kind, folder := range map[string]string{"secrets": "/run/secrets", "configs": "/"} {
		granted, _ := s.written[kind].([]any)
		for _, g := range granted {
			name := cmp.Or(get(g, "source"), get(g))
			target := cmp.Or(get(g, "target"), name)
			if !path.IsAbs(target) {
				target = path.Join(folder, target)
			}
			all = append(all, mount{source: p.resolved(get(p.model, kind, name, "file")), target: target, readOnly: true})
		}
	}
	slices.SortStableFunc(all, func(a, b mount) int { return cmp.Compare(a.target, b.target) })
	return all
}

// keepsData matches where a server keeps what it stores.
var keepsData = regexp.MustCompile(`^/(var/lib/|var/log|var/opt/|data\b|bitnami|meili_data|usr/share/\w+/data)|/logs?$`)

const initFolder = "/docker-entrypoint-initdb.d"

// volumes mounts every file read-only, so that no load can change a developer's own.
func (c *carrier) volumes() {
	var madeReadOnly []string
	mounts := c.withoutInitSQL(c.mounts(c.from))
	for _, m := range mounts {
		source := c.local(m.source)
		info, err := os.Stat(source)
		switch {
		case m.source == "" && m.readOnly, m.source != "" && err != nil && m.readOnly:
			c.leave("the file at %s, which is not here", m.target)
		case m.source == "" || err != nil || !m.readOnly && info.IsDir() && keepsData.MatchString(m.target):
			c.leave("the volume at %s, which starts empty or as the image has it", m.target)
		case !info.IsDir() && !info.Mode().IsRegular() || strings.Contains(source+m.target, ":"):
			c.leave("the volume at %s, which is no plain file or folder", m.target)
		case c.to.Build != nil && c.relative(source) == c.to.Build.Context:
			c.leave("the source code at %s, since the image is built from it", m.target)
		default:
			c.to.Volumes = append(c.to.Volumes, asPath(c.relative(source))+":"+literal(m.target)+":ro")
			if !m.readOnly && !strings.HasPrefix(m.target, initFolder) {
				madeReadOnly = append(madeReadOnly, m.target)
			}
		}
	}
	if len(madeReadOnly) > 0 {
		c.note("%s has %s read-only, so that no test can change your files. If it must write there, remove :ro.",
			c.from.name, strings.Join(madeReadOnly, ", "))
	}
}

// asPath keeps a source from looking like a named volume.
func asPath(source text) text {
	if strings.HasPrefix(string(source), ".") {
		return source
	}
	return "./" + source
}

// withoutInitSQL gives PostgreSQL the files that it starts with, if all are SQL. Others must be mounted.
func (c *carrier) withoutInitSQL(mounts []mount) (rest []mount) {
	scripts := map[string]string{} // by their names in the container, which set the order
	for _, m := range mounts {
		source := c.local(m.source)
		if m.source == "" || !strings.HasPrefix(m.target, initFolder) || !exists(source) {
			rest = append(rest, m)
			continue
		}
		entries, err := os.ReadDir(source)
		if err != nil { // it is one file
			scripts[path.Base(m.target)] = source
		}
		for _, e := range entries {
			scripts[e.Name()] = filepath.Join(source, e.Name())
		}
	}
	names := slices.Sorted(maps.Keys(scripts))
	if c.to.Postgres == nil || slices.ContainsFunc(names, func(name string) bool { return path.Ext(name) != ".sql" }) {
		return mounts
	}
	for _, name := range names {
		c.to.Postgres.Init = append(c.to.Postgres.Init, c.relative(scripts[name]))
	}
	return rest
}
