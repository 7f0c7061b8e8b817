package scenarios

import (
	"cmp"
	"net"
	"net/url"
	"slices"
	"strconv"
	"strings"

	"github.com/setpoint/setpoint/internal/units"
	"github.com/setpoint/setpoint/targets"
)

// remoteSite is a service that already runs. Its CPU request is as on this machine: the scenario's, or the config's.
type remoteSite struct {
	localSite
	url      *url.URL
	replicas int
	maxRate  units.Rate
}

// Both are assumed, for each replica.
const (
	// defaultMaxRate is for an address that is not on this machine.
	defaultMaxRate units.Rate = 1000
	// A balancer of connections needs many to spread evenly, up to a limit in all.
	connectionsEach, mostConnections = 32, 512
)

var usualPorts = map[string]string{"http": "80", "https": "443"}

func (d *decoder) remoteSite(f file) remoteSite {
	r := remoteSite{localSite: localSite{d}, replicas: int(f.Service.Replicas), maxRate: f.Limits.MaxRate}
	u, err := url.Parse(strings.TrimSpace(f.Service.URL))
	switch {
	case err != nil || usualPorts[u.Scheme] == "" || u.Hostname() == "" || !validPort(u.Port()):
		d.bad("service.url", "want http:// or https://, a host and any port, such as https://shop.staging.example")
		u = &url.URL{}
	case u.User != nil:
		d.report(d.line("service.url"), "service.url has a user or a password: want them in a header or a login")
	case u.RawQuery+u.Fragment != "":
		d.report(d.line("service.url"), "service.url has a ? or a #: want a query in the requests")
	}
	r.url = u
	return r
}

func validPort(text string) bool {
	_, err := strconv.ParseUint(text, 10, 16)
	return text == "" || err == nil
}

func (r remoteSite) placeService(fleet *targets.Spec) {
	const why = "want none beside service.url, where nothing is started"
	r.noneOf("", []string{"dependencies", "setup"}, why)
	r.noneOf("service", []string{
		"image", "build", "command", "args", "env", "envFile", "workdir", "port", "kubernetes",
	}, why)
	if r.replicas == 0 {
		r.missing("service.replicas", "how many are behind the url, which must stay so while it is measured")
	}
	if r.has("limits.maxRate") && r.maxRate == 0 {
		r.bad("limits.maxRate", "want a rate above zero")
	}
	fleet.Remote = &targets.Remote{
		Addr:          net.JoinHostPort(r.url.Hostname(), cmp.Or(r.url.Port(), usualPorts[r.url.Scheme])),
		Replicas:      r.replicas,
		MaxRate:       r.maxRate,
		OnThisMachine: onThisMachine(r.url.Hostname()),
	}
	if fleet.Remote.OnThisMachine {
		return
	}
	fleet.Remote.MaxRate = cmp.Or(r.maxRate, defaultMaxRate*units.Rate(r.replicas))
	if t := fleet.Service.Transport.TLS; t != nil && t.SkipVerify {
		r.bad("service.tls.verify", "want service.tls.ca in its place, for a host that is not on this machine")
	}
}

// onThisMachine looks up no name, since one can lead elsewhere the next time.
func onThisMachine(host string) bool {
	ip := net.ParseIP(host)
	own, _ := net.InterfaceAddrs() // without them, only loopback is
	isIt := func(a net.Addr) bool {
		network, ok := a.(*net.IPNet)
		return ok && network.IP.Equal(ip)
	}
	return strings.EqualFold(host, "localhost") || ip.IsLoopback() || slices.ContainsFunc(own, isIt)
}

func (r remoteSite) checkVolumes(path string, _ targets.Program) {
	r.bad(path, "want none beside service.url, where nothing is started")
}

// knowsCPURequest also takes a CPU that is typed in, which is a share of the request already.
func (r remoteSite) knowsCPURequest(fleet *targets.Spec) bool {
	return r.localSite.knowsCPURequest(fleet) || r.has("profile.cpu")
}

func (r remoteSite) finish(_ file, s *Scenario) {
	if r.replicas > 1 {
		s.Traffic.Connections = min(connectionsEach*r.replicas, mostConnections)
	}
}
