package starter

import (
	"cmp"
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/setpoint/setpoint/controller/manifest"
)

// container turns a workload's main container into the service.
type container struct {
	*draft
	manifest.Node
	file *manifest.File
	omissions
}

// Kubernetes's documented defaults.
const (
	defaultProbeFailures = 3
	defaultProbePeriod   = 10 * time.Second
	defaultGrace         = 30 * time.Second
)

// The stated limits on a manifest's numbers.
const (
	maxPort          = 65535
	maxDelaySeconds  = 86400
	maxPeriodSeconds = 3600
	maxProbeFailures = 10_000
)

func (c *container) carry(pod manifest.Node) error {
	s := &c.service
	s.Image = literal(c.Get("image").Text())
	if s.Image == "" || strings.Contains(string(s.Image), "$") {
		c.Get("image").Fail("want the name of an image")
	}
	c.environment()
	for _, word := range c.Get("command").Items() {
		s.Command = append(s.Command, c.expanded(word.Text()))
	}
	for _, word := range c.Get("args").Items() {
		s.Args = append(s.Args, c.expanded(word.Text()))
	}
	s.Workdir = literal(c.Get("workingDir").Text())
	s.CPU.Request = millicores(c.milli("requests", "cpu"))
	s.CPU.Limit = millicores(c.milli("limits", "cpu"))
	s.Memory = memory(c.milli("limits", "memory") / 1000)
	if err := c.listening(); err != nil {
		return err
	}
	c.stopping(pod)

	unread := c.Unread("imagePullPolicy", "livenessProbe", "terminationMessagePath", "terminationMessagePolicy")
	for _, key := range unread {
		c.leave("%s", strings.TrimPrefix(key, c.String()+"."))
	}
	for _, other := range slices.Concat(pod.Get("initContainers").Items(), pod.Get("containers").Items()) {
		if other.String() != c.String() {
			c.leave("the container %s", other.Get("name").Text())
		}
	}
	return nil
}

// milli is a request or a limit in thousandths, and zero if there is none.
func (c *container) milli(kind, resource string) int64 {
	if n := c.Get("resources", kind, resource); n.Exists() {
		return n.Milli(0)
	}
	return 0
}

var kubeVariable = regexp.MustCompile(`\$\$|\$\(([^()]+)\)`)

// expanded puts in the variables set so far, as Kubernetes does for $(NAME).
func (c *container) expanded(s string) text {
	return translate(s, kubeVariable, func(m []string) (text, bool) {
		value, set := c.service.Env[text(m[1])]
		return value, set
	})
}

// object finds a ConfigMap or a Secret in the same file.
func (c *container) object(kind string, ref manifest.Node) (manifest.Node, bool) {
	for _, o := range c.file.Objects {
		if o.Kind() == kind && nameOf(o) == ref.Get("name").Text() {
			return o, true
		}
	}
	return manifest.Node{}, false
}

func (c *container) environment() {
	c.service.Env = map[text]text{}
	for _, from := range c.Get("envFrom").Items() {
		c.envFrom(from)
	}
	for _, e := range c.Get("env").Items() {
		c.envVar(e)
	}
}

// envFrom takes all of a ConfigMap's variables, or the names of all of a Secret's.
func (c *container) envFrom(from manifest.Node) {
	env := c.service.Env
	prefix := from.Get("prefix").Text()
	configRef, secretRef := from.Get("configMapRef"), from.Get("secretRef")
	if config, ok := c.object("ConfigMap", configRef); ok {
		for key, value := range config.Get("data").Strings() {
			env[text(prefix+key)] = literal(value)
		}
		return
	}
	if secret, ok := c.object("Secret", secretRef); ok {
		for _, field := range []string{"data", "stringData"} {
			for key := range secret.Get(field).Strings() {
				env[text(prefix+key)] = c.variable(prefix + key)
			}
		}
		return
	}
	name := configRef.Get("name").Text() + secretRef.Get("name").Text() // it has one or the other
	c.leave("the variables in %s, which is not in the file", name)
}

func (c *container) envVar(e manifest.Node) {
	env := c.service.Env
	name := e.Get("name").Text()
	from := e.Get("valueFrom")
	ref := from.Get("configMapKeyRef")
	config, inFile := c.object("ConfigMap", ref)
	switch {
	case !from.Exists():
		env[text(name)] = c.expanded(e.Get("value").Text())
	case inFile && config.Get("data", ref.Get("key").Text()).Exists():
		env[text(name)] = literal(config.Get("data", ref.Get("key").Text()).Text())
	case ref.Exists() || from.Get("secretKeyRef").Exists():
		env[text(name)] = c.variable(name)
	default:
		c.leave("the variable %s, which the cluster fills in", name)
	}
}

// port takes a number, or the name of one of the container's.
func (c *container) port(written string) int {
	for _, p := range c.Get("ports").Items() {
		if p.Get("name").Text() == written && written != "" {
			return p.Get("containerPort").Int(0, 1, maxPort)
		}
	}
	number, _ := strconv.Atoi(written)
	return number
}

var (
	webPortName  = regexp.MustCompile(`^(http|web)$`)
	sidePortName = regexp.MustCompile(`metric|prom|admin|debug|health|manage|mgmt|jmx|pprof|grpc|https|gossip|probe`)
)

// servingPort is the one that is named for the web, or else that of the probe, unless that is named for something else.
func (c *container) servingPort(probed int) (int, error) {
	var all, unnamed []int
	var web int
	for _, p := range c.Get("ports").Items() {
		number, name := p.Get("containerPort").Int(0, 1, maxPort), p.Get("name").Text()
		if p.Get("protocol").Text() == "UDP" {
			continue
		}
		all = append(all, number)
		if !sidePortName.MatchString(name) {
			unnamed = append(unnamed, number)
		}
		if webPortName.MatchString(name) {
			web = cmp.Or(web, number)
		}
	}
	command := strings.Trim(fmt.Sprint(slices.Concat(c.service.Command, c.service.Args)), "[]")
	if len(all) == 0 && probed == 0 && c.draft.port == 0 && isWorker(c.name, command) {
		return 0, c.workerError()
	}
	if len(unnamed) > 0 {
		all = unnamed
	}
	return c.pickPort(all, probed, web)
}

func (c *container) listening() (err error) {
	s := &c.service
	probe := c.Get("readinessProbe")
	get := probe.Get("httpGet")
	probed := c.port(cmp.Or(get.Get("port").Text(), probe.Get("tcpSocket", "port").Text()))
	s.Port, err = c.servingPort(probed)
	if len(c.Get("ports").Items()) > 1 {
		c.leave("its ports other than %d", s.Port)
	}
	if get.Exists() && probed == s.Port && get.Get("scheme").Text() != "HTTPS" {
		s.Ready = literal("/" + strings.TrimPrefix(get.Get("path").Text(), "/"))
		if get.Get("httpHeaders").Exists() {
			c.leave("its readinessProbe's headers")
		}
	} else if probe.Exists() {
		c.leave("its readinessProbe, which is not plain HTTP on port %d, so it is ready once it answers", s.Port)
	}
	if allowed := c.startAllowance(probe); allowed > 0 {
		s.ReadyTimeout = allowed + readyMargin
	}
	return err
}

// startAllowance is the time that the container's probes give it to start.
func (c *container) startAllowance(readiness manifest.Node) time.Duration {
	allowed := readiness.Get("initialDelaySeconds").Seconds(0, 0, maxDelaySeconds)
	startup := c.Get("startupProbe")
	if !startup.Exists() {
		return allowed
	}
	tries := startup.Get("failureThreshold").Int(defaultProbeFailures, 1, maxProbeFailures)
	delay := startup.Get("initialDelaySeconds").Seconds(0, 0, maxDelaySeconds)
	period := startup.Get("periodSeconds").Seconds(defaultProbePeriod, 1, maxPeriodSeconds)
	return max(allowed, delay+time.Duration(tries)*period)
}

var sleepCommand = regexp.MustCompile(`^(?:\S*sh -c )?\S*sleep (\d{1,5})s?$`)

func (c *container) stopping(pod manifest.Node) {
	s := &c.service
	hook := c.Get("lifecycle", "preStop")
	var command []string
	for _, word := range hook.Get("exec", "command").Items() {
		command = append(command, word.Text())
	}
	s.PreStop = hook.Get("sleep", "seconds").Seconds(0, 0, maxDelaySeconds)
	if m := sleepCommand.FindStringSubmatch(strings.Join(command, " ")); m != nil {
		s.PreStop, _ = time.ParseDuration(m[1] + "s")
	} else if hook.Exists() && !hook.Get("sleep").Exists() {
		c.leave("its preStop hook, which is more than a sleep")
	}
	if c.Get("lifecycle", "postStart").Exists() {
		c.leave("its postStart hook")
	}
	// Kubernetes counts the hook as part of the grace period.
	whole := pod.Get("terminationGracePeriodSeconds").Seconds(defaultGrace, 0, maxDelaySeconds)
	if grace := max(time.Second, whole-s.PreStop); grace != defaultGrace {
		s.Grace = grace
	}
}
