package starter

import (
	"cmp"
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"
)

// ports are the container's own, for TCP.
func (s service) ports() (ports []int) {
	for _, p := range slices.Concat(s.Ports, s.Expose) {
		written := atDefaults(cmp.Or(get(p, "target"), get(p)))
		afterColon := written[strings.LastIndex(written, ":")+1:]
		port, err := strconv.Atoi(strings.TrimSuffix(afterColon, "/tcp"))
		if err == nil && get(p, "protocol") != "udp" && !slices.Contains(ports, port) {
			ports = append(ports, port)
		}
	}
	return ports
}

// healthCommand is the health check as one line, and is empty if there is none or it is turned off.
func (s service) healthCommand() string {
	command := get(s.Healthcheck, "test")
	if words, ok := s.Healthcheck["test"].([]any); ok {
		command = fmt.Sprintln(words...)
	}
	if strings.HasPrefix(command, "NONE") || get(s.Healthcheck, "disable") == "true" {
		return ""
	}
	return command
}

var (
	ownURL = regexp.MustCompile(`(?:http://|\s)(?:localhost|127\.0\.0\.1|0\.0\.0\.0|\[::1\])` +
		`(?::(\d+|\$+\{[^}]*\}|\$+\w+))?` + // the port, which may be a variable
		`(/[^\s'"|;)>]*)?`) // the path
	speaksHTTP = regexp.MustCompile(`http://|curl|wget`)
)

// ownRequest finds the port and the path at which a command asks its own container over plain HTTP.
func ownRequest(command string) (port, path string, ok bool) {
	m := ownURL.FindStringSubmatch(command)
	if m == nil {
		return "", "", false
	}
	port, path = m[1], m[2]
	ok = path != "" || speaksHTTP.MatchString(command)
	return cmp.Or(port, "80"), cmp.Or(path, "/"), ok
}

// listening carries over a compose service's port, and how to tell that it is ready.
func (c *carrier) listening() {
	ports := c.from.ports()
	if len(ports) > 0 {
		c.to.Port = ports[0]
	}
	if command := c.from.healthCommand(); command != "" {
		c.healthCheck(command, ports)
	}
	if len(ports) > 1 {
		c.leave("its ports other than %d", c.to.Port)
	}
	if start := c.duration("healthcheck.start_period"); start > 0 {
		c.to.ReadyTimeout = start + readyMargin
	}
}

func (c *carrier) healthCheck(command string, ports []int) {
	writtenPort, path, ok := ownRequest(command)
	if !ok {
		c.leave("its healthcheck, which is no plain HTTP request, so it is ready once it answers")
		return
	}
	port, err := strconv.Atoi(atDefaults(writtenPort))
	if err != nil {
		port = c.to.Port
	}
	if len(ports) > 0 && !slices.Contains(ports, port) {
		c.leave("its healthcheck, which is on another port, so it is ready once it answers")
		return
	}
	c.to.Port = port
	c.to.Ready = c.interpolated(path)
}
