package starter

import (
	"cmp"
	"fmt"
	"maps"
	"os"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"
)

// ports are the container's own, for TCP.
func (p project) ports(s service) (ports []int) {
	for _, item := range slices.Concat(s.Ports, s.Expose) {
		written := p.resolved(cmp.Or(get(item, "target"), get(item)))
		afterColon := written[strings.LastIndex(written, ":")+1:]
		port, err := strconv.Atoi(strings.TrimSuffix(afterColon, "/tcp"))
		if err == nil && get(item, "protocol") != "udp" && !slices.Contains(ports, port) {
			ports = append(ports, port)
		}
	}
	return ports
}

var (
	portVariables = []string{"PORT", "HTTP_PORT", "SERVER_PORT", "APP_PORT"}
	routedPort    = regexp.MustCompile(`traefik\.[\w.-]*port[=:](\d+)`)
	boundPort     = regexp.MustCompile(`\s(?:--port|--http-port|-p)[= ](\d+)\b|\s(?:-b|--bind|runserver)[= ]\S*:(\d+)\b`)
)

// portHints are what a service says of its port other than by listing it, the surest first. Any may be zero.
func (p project) portHints(s service) (hints []int) {
	written := []string{captured(routedPort, p.resolved(get(s.written, "labels")+get(s.written, "deploy", "labels")))}
	env := s.env
	for _, name := range portVariables {
		written = append(written, env[name])
	}
	for _, text := range append(written, captured(boundPort, p.commandOf(s))) {
		port, _ := strconv.Atoi(text)
		hints = append(hints, port)
	}
	return hints
}

// checkedPort is that of its health check, or zero.
func (p project) checkedPort(s service) int {
	written, _, _ := p.ownRequest(s)
	port, _ := strconv.Atoi(p.resolved(written))
	return port
}

// calledPort is the one at which the other services call a service, by their settings or their mounted files.
func (p project) calledPort(s service) int {
	address := regexp.MustCompile(`(?://|server\s+|[ =:])` + regexp.QuoteMeta(s.name) + `:(\d+)\b`)
	for _, name := range slices.Sorted(maps.Keys(p.services)) {
		other := p.services[name]
		said := fmt.Sprint(other.env, " ", p.commandOf(other))
		for _, m := range p.mounts(other) {
			if info, err := os.Stat(p.local(m.source)); err == nil && info.Mode().IsRegular() {
				text, _ := readFile(p.local(m.source)) // one that cannot be read says nothing
				said += string(text)
			}
		}
		if port, err := strconv.Atoi(captured(address, said)); err == nil {
			return port
		}
	}
	return 0
}

// captured is what the groups of a pattern hold, and is empty if it does not match.
func captured(pattern *regexp.Regexp, text string) string {
	if found := pattern.FindStringSubmatch(text); found != nil {
		return strings.Join(found[1:], "")
	}
	return ""
}

func (p project) listens(s service) bool {
	return len(p.ports(s)) > 0 || slices.Max(p.portHints(s)) > 0 || p.checkedPort(s) > 0
}

// oneLineOf is a command that is written as a line or as a list.
func oneLineOf(command any) string {
	if words, ok := command.([]any); ok {
		return fmt.Sprintln(words...)
	}
	return get(command)
}

func (p project) commandOf(s service) string {
	return p.resolved(oneLineOf(s.Entrypoint) + " " + oneLineOf(s.Command))
}

var wholeCommand = regexp.MustCompile(` |://`)

// healthCommand is empty if there is no health check, or it is turned off.
func (p project) healthCommand(s service) string {
	command := oneLineOf(s.Healthcheck["test"])
	if strings.HasPrefix(command, "NONE") || get(s.Healthcheck, "disable") == "true" {
		return ""
	}
	// A variable may hold the whole command. One that is only a part of the address stays a variable.
	return composeVariable.ReplaceAllStringFunc(command, func(written string) string {
		if value := p.resolved(written); wholeCommand.MatchString(written + value) {
			return value
		}
		return written
	})
}

var speaksHTTP = regexp.MustCompile(`http://|curl|wget`)

// ownRequest finds the port and the path at which a health check asks its own container over plain HTTP.
func (p project) ownRequest(s service) (port, path string, ok bool) {
	hosts := `localhost|127\.0\.0\.1|0\.0\.0\.0|\[::1\]|\$+\{?HOSTNAME\}?|\$+\(hostname\)`
	for _, name := range []string{s.name, s.ContainerName, s.Hostname} {
		hosts += "|" + regexp.QuoteMeta(cmp.Or(name, s.name))
	}
	ownURL := regexp.MustCompile(`(?:http://|\s)(?:` + hosts + `)` +
		`(?::(\d+|\$+\{[^}]*\}|\$+\w+))?` + // the port, which may be a variable
		`(/[^\s'"|;)>]*|[\s'")]|$)`) // the path
	command := p.healthCommand(s)
	m := ownURL.FindStringSubmatch(command)
	if m == nil || !strings.HasPrefix(m[2], "/") && !speaksHTTP.MatchString(command) {
		return "", "", false
	}
	path = "/"
	if strings.HasPrefix(m[2], "/") {
		path = m[2]
	}
	return cmp.Or(m[1], "80"), path, true
}

// serverPorts are where the usual dependencies take their clients, which is not always their lowest port.
var serverPorts = map[string]int{
	"mysql": 3306, "mysql-server": 3306, "mariadb": 3306, "rabbitmq": 5672, "elasticsearch": 9200,
	"opensearch": 9200, "mongo": 27017, "kafka": 9092, "nats": 4222, "minio": 9000,
}

// dependencyPort needs only to open once it has started.
func (c *carrier) dependencyPort() {
	const firstStart = 3 * time.Minute // assumed: a database makes its files then
	if found := supporting.FindStringSubmatch(c.resolved(c.from.Image)); found != nil && serverPorts[found[2]] != 0 {
		c.to.Port = serverPorts[found[2]]
		c.to.ReadyTimeout = firstStart
	}
	ports := c.ports(c.from)
	if len(ports) > 0 && c.to.Port == 0 {
		c.to.Port = narrow(ports, func(port int) bool { return !slices.Contains(sidePorts, port) })[0]
	}
	c.to.Port = cmp.Or(c.checkedPort(c.from), c.to.Port)
}

// readiness carries over how to tell that a service is ready on its port.
func (c *carrier) readiness() {
	if start := c.duration("healthcheck.start_period"); start > 0 {
		c.to.ReadyTimeout = max(c.to.ReadyTimeout, start+readyMargin)
	}
	writtenPort, path, ok := c.ownRequest(c.from)
	port, err := strconv.Atoi(c.resolved(writtenPort))
	switch {
	case c.healthCommand(c.from) == "":
	case !ok:
		c.leave("its healthcheck, which is no plain HTTP request, so it is ready once it answers")
	case err == nil && port != c.to.Port:
		c.leave("its healthcheck, which is on another port, so it is ready once it answers")
	default:
		c.to.Ready = c.interpolated(path)
	}
}
