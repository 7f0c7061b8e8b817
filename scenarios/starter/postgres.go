package starter

import (
	"cmp"
	"maps"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
)

// postgresImage matches those that take the official image's variables and arguments.
var postgresImage = regexp.MustCompile(`(^|/)(postgres|setpoint-postgres|postgis|pgvector|timescaledb)([:@]|$)`)

// isPostgres reports whether the program is PostgreSQL, started in the usual way and on the usual port.
func (c *carrier) isPostgres() bool {
	p := c.to
	if len(p.Command) > 0 || !postgresImage.MatchString(string(p.Image)) || p.Env["PGPORT"] != "" {
		return false
	}
	return len(p.Args) == 0 || p.Args[0] == "postgres" || strings.HasPrefix(string(p.Args[0]), "-")
}

// postgres makes a dependency one whose connections are watched.
func (c *carrier) postgres() {
	if len(c.to.Args) > 0 && c.to.Args[0] == "postgres" {
		c.to.Args = c.to.Args[1:]
	}
	user := cmp.Or(c.takeVariable("POSTGRES_USER"), "postgres")
	c.to.Postgres = &postgres{
		User:     user,
		Password: c.takeVariable("POSTGRES_PASSWORD"),
		Database: cmp.Or(c.takeVariable("POSTGRES_DB"), user),
	}
}

// takeVariable moves one of the image's variables out of the program's environment.
func (c *carrier) takeVariable(name text) text {
	env := c.to.Env
	value := env[name]
	delete(env, name)
	if env[name+"_FILE"] != "" { // the file is not mounted
		delete(env, name+"_FILE")
		return c.variable(string(name))
	}
	return value
}

// volumes carries over only the SQL that PostgreSQL starts with.
func (c *carrier) volumes() {
	scripts := map[string]string{} // by their names in the container, which set the order
	for _, v := range c.from.Volumes {
		source := get(v, "source")
		target := cmp.Or(get(v, "target"), get(v))
		if c.to.Postgres == nil || !strings.HasPrefix(target, "/docker-entrypoint-initdb.d") || !exists(source) {
			c.leave("the volume at %s", target)
			continue
		}
		entries, err := os.ReadDir(source)
		if err != nil { // it is one file
			scripts[filepath.Base(target)] = source
		}
		for _, e := range entries {
			scripts[e.Name()] = filepath.Join(source, e.Name())
		}
	}
	for _, name := range slices.Sorted(maps.Keys(scripts)) {
		if filepath.Ext(name) == ".sql" {
			c.to.Postgres.Init = append(c.to.Postgres.Init, c.relative(scripts[name]))
		} else {
			c.leave("the init file %s, which is not SQL", name)
		}
	}
}
