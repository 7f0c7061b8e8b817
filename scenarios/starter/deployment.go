package starter

import (
	"cmp"
	"fmt"
	"maps"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/setpoint/setpoint/controller"
	"github.com/setpoint/setpoint/controller/manifest"
)

// container turns a workload's main container into the service.
type container struct {
	*draft
	manifest.Node
	file *manifest.File
	left []string
}

func nameOf(object manifest.Node) string { return object.Names()[0] }

func (d *draft) deployment(f *manifest.File, abs, asked string) (err error) {
	pods := map[string]manifest.Node{}
	for _, o := range f.Objects {
		if !slices.Contains([]string{"Deployment", "StatefulSet", "Rollout"}, o.Kind()) {
			// Past a mistyped kind, its database would be taken for the service.
			if o.Get("apiVersion").Text() == "apps/v1" && !slices.Contains([]string{"DaemonSet", "ReplicaSet", "ControllerRevision"}, o.Kind()) {
				o.Get("kind").Fail("want one such as Deployment")
			}
			continue
		}
		if _, twice := pods[nameOf(o)]; twice {
			return fmt.Errorf("%s has two workloads named %s: want a file with only the one to calibrate", f.Name, nameOf(o))
		}
		pods[nameOf(o)] = o.Get("spec", "template", "spec")
	}
	all := slices.Sorted(maps.Keys(pods))
	if len(all) == 0 {
		return cmp.Or(f.Err(), fmt.Errorf("%s has no Deployment", f.Name))
	}
	likely := narrow(all, func(name string) bool {
		return !supporting.MatchString(mainContainer(name, pods[name]).Get("image").Text())
	})
	if d.name, err = pick(f.Name, asked, all, likely); err != nil {
		return cmp.Or(f.Err(), err)
	}
	d.subject, d.platform = "the workload "+d.name+" in "+filepath.Base(abs), "hpa"
	c := container{draft: d, Node: mainContainer(d.name, pods[d.name]), file: f}
	c.carry(pods[d.name])
	for _, other := range slices.DeleteFunc(all, func(name string) bool { return name == d.name }) {
		c.left = append(c.left, "the workload "+other)
	}
	d.leftOut(filepath.Base(abs), c.left)
	d.note("A manifest does not say what the service calls. Add its database and the like under dependencies, and check that env points at those and not at production.")

	for _, o := range f.Objects {
		if (o.Kind() == "HorizontalPodAutoscaler" || o.Kind() == "ScaledObject") && o.Get("spec", "scaleTargetRef", "name").Text() == d.name {
			d.autoscaler = &autoscaler{File: d.relative(abs), Name: literal(o.Names()[2])}
		}
	}
	return f.Err()
}

// mainContainer is the one that an autoscaler's config takes for the service.
func mainContainer(workload string, pod manifest.Node) manifest.Node {
	source := controller.Source{Workload: controller.Workload{Name: workload}}
	manifest.ReadPod(&source, pod, "")
	containers := pod.Get("containers")
	return containers.Item(max(0, slices.IndexFunc(containers.Items(), func(c manifest.Node) bool { return c.Get("name").Text() == source.Workload.Container })))
}

func (c *container) carry(pod manifest.Node) {
	s := &c.service
	if s.Image = literal(c.Get("image").Text()); s.Image == "" || strings.Contains(string(s.Image), "$") {
		c.Get("image").Fail("want the name of an image")
	}
	c.environment()
	for _, word := range c.Get("command").Items() {
		s.Command = append(s.Command, c.expanded(word.Text()))
	}
	for _, word := range c.Get("args").Items() {
		s.Args = append(s.Args, c.expanded(word.Text()))
	}
	milli := func(kind, resource string) int64 {
		if n := c.Get("resources", kind, resource); n.Exists() {
			return n.Milli(0)
		}
		return 0
	}
	s.CPU, s.Memory = cpu{millicores(milli("requests", "cpu")), millicores(milli("limits", "cpu"))}, memory(milli("limits", "memory")/1000)
	c.listening()
	c.stopping(pod)

	for _, key := range c.Unread("imagePullPolicy", "livenessProbe", "terminationMessagePath", "terminationMessagePolicy") {
		c.left = append(c.left, strings.TrimPrefix(key, c.String()+"."))
	}
	for _, other := range slices.Concat(pod.Get("initContainers").Items(), pod.Get("containers").Items()) {
		if other.String() != c.String() {
			c.left = append(c.left, "the container "+other.Get("name").Text())
		}
	}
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
	env := map[text]text{}
	c.service.Env = env
	for _, from := range c.Get("envFrom").Items() {
		prefix, configRef, secretRef := from.Get("prefix").Text(), from.Get("configMapRef"), from.Get("secretRef")
		if config, ok := c.object("ConfigMap", configRef); ok {
			for key, value := range config.Get("data").Strings() {
				env[text(prefix+key)] = literal(value)
			}
		} else if secret, ok := c.object("Secret", secretRef); ok {
			for _, field := range []string{"data", "stringData"} {
				for key := range secret.Get(field).Strings() {
					env[text(prefix+key)] = c.variable(prefix + key)
				}
			}
		} else {
			c.left = append(c.left, "the variables in "+configRef.Get("name").Text()+secretRef.Get("name").Text()+", which is not in the file")
		}
	}
	for _, e := range c.Get("env").Items() {
		name, from := e.Get("name").Text(), e.Get("valueFrom")
		ref := from.Get("configMapKeyRef")
		config, here := c.object("ConfigMap", ref)
		switch {
		case !from.Exists():
			env[text(name)] = c.expanded(e.Get("value").Text())
		case here && config.Get("data", ref.Get("key").Text()).Exists():
			env[text(name)] = literal(config.Get("data", ref.Get("key").Text()).Text())
		case ref.Exists() || from.Get("secretKeyRef").Exists():
			env[text(name)] = c.variable(name)
		default:
			c.left = append(c.left, "the variable "+name+", which the cluster fills in")
		}
	}
}

// port takes a number, or the name of one of the container's.
func (c *container) port(written string) int {
	for _, p := range c.Get("ports").Items() {
		if p.Get("name").Text() == written && written != "" {
			return p.Get("containerPort").Int(0, 1, 65535)
		}
	}
	number, _ := strconv.Atoi(written)
	return number
}

func (c *container) listening() {
	s, ports, probe := &c.service, c.Get("ports"), c.Get("readinessProbe")
	get := probe.Get("httpGet")
	probed := c.port(cmp.Or(get.Get("port").Text(), probe.Get("tcpSocket", "port").Text()))
	s.Port = cmp.Or(c.port("http"), ports.Item(0).Get("containerPort").Int(0, 1, 65535), probed)
	if len(ports.Items()) > 1 {
		c.left = append(c.left, fmt.Sprintf("its ports other than %d", s.Port))
	}
	if get.Exists() && probed == s.Port && get.Get("scheme").Text() != "HTTPS" {
		s.Ready = literal("/" + strings.TrimPrefix(get.Get("path").Text(), "/"))
		if get.Get("httpHeaders").Exists() {
			c.left = append(c.left, "its readinessProbe's headers")
		}
	} else if probe.Exists() {
		c.left = append(c.left, fmt.Sprintf("its readinessProbe, which is not plain HTTP on port %d, so it is ready once it answers", s.Port))
	}
	patience := probe.Get("initialDelaySeconds").Seconds(0, 0, 86400)
	if startup := c.Get("startupProbe"); startup.Exists() {
		tries := time.Duration(startup.Get("failureThreshold").Int(3, 1, 10_000))
		patience = max(patience, startup.Get("initialDelaySeconds").Seconds(0, 0, 86400)+tries*startup.Get("periodSeconds").Seconds(10*time.Second, 1, 3600))
	}
	if patience > 0 {
		s.ReadyTimeout = patience + time.Minute
	}
}

var sleepCommand = regexp.MustCompile(`^(?:\S*sh -c )?\S*sleep (\d{1,5})s?$`)

func (c *container) stopping(pod manifest.Node) {
	s, hook := &c.service, c.Get("lifecycle", "preStop")
	var command []string
	for _, word := range hook.Get("exec", "command").Items() {
		command = append(command, word.Text())
	}
	s.PreStop = hook.Get("sleep", "seconds").Seconds(0, 0, 86400)
	if m := sleepCommand.FindStringSubmatch(strings.Join(command, " ")); m != nil {
		s.PreStop, _ = time.ParseDuration(m[1] + "s")
	} else if hook.Exists() && !hook.Get("sleep").Exists() {
		c.left = append(c.left, "its preStop hook, which is more than a sleep")
	}
	if c.Get("lifecycle", "postStart").Exists() {
		c.left = append(c.left, "its postStart hook")
	}
	// Kubernetes counts the hook as part of the grace period.
	const usual = 30 * time.Second
	if grace := max(time.Second, pod.Get("terminationGracePeriodSeconds").Seconds(usual, 0, 86400)-s.PreStop); grace != usual {
		s.Grace = grace
	}
}
