package starter

import (
	"cmp"
	"regexp"
	"strings"
)

// postgresImage matches those that take the official image's variables and arguments.
var postgresImage = regexp.MustCompile(`(^|/)(postgres|setpoint-postgres|postgis|pgvector|timescaledb)([:@]|$)`)

// isPostgres reports whether the program is PostgreSQL, started in the usual way, on the usual port and with
// a password that Setpoint can know.
func (c *carrier) isPostgres() bool {
	p := c.to
	env := c.from.env
	unusual := env["PGPORT"] + env["POSTGRES_PASSWORD_FILE"] + env["POSTGRES_USER_FILE"] + env["POSTGRES_DB_FILE"]
	image := c.resolved(c.from.Image)
	if len(p.Command) > 0 || !postgresImage.MatchString(image) || strings.Contains(image, "bitnami") || unusual != "" {
		return false
	}
	return len(p.Args) == 0 || p.Args[0] == "postgres" || strings.HasPrefix(string(p.Args[0]), "-")
}

// postgres makes a dependency one whose connections are watched. What its env file sets is left to that.
func (c *carrier) postgres() {
	if len(c.to.Args) > 0 && c.to.Args[0] == "postgres" {
		c.to.Args = c.to.Args[1:]
	}
	env := c.from.env
	pg := &postgres{
		User:     c.takeVariable("POSTGRES_USER"),
		Password: c.takeVariable("POSTGRES_PASSWORD"),
		Database: c.takeVariable("POSTGRES_DB"),
	}
	if env["POSTGRES_USER"] == "" {
		pg.User = cmp.Or(pg.User, "postgres")
	}
	if env["POSTGRES_DB"] == "" {
		pg.Database = cmp.Or(pg.Database, pg.User)
	}
	c.to.Postgres = pg
}

// takeVariable moves one of the image's variables out of the program's environment.
func (c *carrier) takeVariable(name text) text {
	value := c.to.Env[name]
	delete(c.to.Env, name)
	return value
}
