package scenarios

import (
	"cmp"
	"net/http"
	"time"

	"github.com/setpoint/setpoint/internal/model"
	"github.com/setpoint/setpoint/internal/units"
	"github.com/setpoint/setpoint/loadgen"
)

type loginFile struct {
	Users    replicas            `yaml:"users"`
	Steps    []callFile          `yaml:"steps"`
	Ranges   map[string]interval `yaml:"ranges"`
	CSV      string              `yaml:"csv"`
	Lifetime time.Duration       `yaml:"lifetime"`
	Refused  refusedFile         `yaml:"refused"`
}

type refusedFile struct {
	Status []status `yaml:"status"`
	checkFile
}

type clientsFile struct {
	Clients  replicas      `yaml:"clients"`
	Lifetime time.Duration `yaml:"lifetime"`
}

// These are assumed.
const (
	// timeoutLatencies is the default timeout, as a multiple of the SLO's latency, and
	// timeoutOwnLatencies the least that it is of any request's own.
	timeoutLatencies    = 10
	timeoutOwnLatencies = 4
	defaultUsers        = 10
)

// usualRefusals are how frameworks turn a session away. 419 is Laravel's, and 440 is IIS's.
var usualRefusals = []int{
	http.StatusFound, http.StatusSeeOther, http.StatusTemporaryRedirect,
	http.StatusUnauthorized, http.StatusForbidden, 419, 440,
}

const grpcUnauthenticated = 16

func (d *decoder) traffic(f file, latency time.Duration) loadgen.Traffic {
	t := loadgen.Traffic{Arrivals: cmp.Or(f.Arrivals, loadgen.Poisson), Latency: latency}
	if f.Queue != nil && f.Queue.Producer == "" {
		d.noneOf("", []string{"login"}, "want queue.producer to log in to")
		t.Mix = d.jobs(f.Queue.Jobs)
	} else {
		t.Transport = d.transport
		t.Descriptors = d.descriptors
		flows := d.flows("requests", f.Requests)
		var session scope
		t.Login, session = d.login(f.Login, flows)
		t.Mix = d.mix(flows, session)
	}
	slowest := t.Slowest()
	t.Timeout = cmp.Or(f.Timeout, max(timeoutLatencies*latency, timeoutOwnLatencies*slowest))
	switch {
	case d.has("timeout") && f.Timeout <= f.SLO.Latency:
		d.bad("timeout", "want more than slo.latency (%s)", d.written("slo.latency"))
	case d.has("timeout") && f.Timeout <= slowest && slowest > latency:
		d.bad("timeout", "want more than the latency of any request (%s)", units.InSeconds(slowest))
	}
	return t
}

// login also returns the values that a session has, which are nil only if there is none.
func (d *decoder) login(f *loginFile, flows [][]step) (l loadgen.Login, session scope) {
	if f == nil {
		return l, nil
	}
	wantedAfter := []string{}
	for _, steps := range flows {
		wantedAfter = append(wantedAfter, d.wanted(steps, nil)...)
	}
	steps := d.stepsOf("login", f.Steps, callFile{Ranges: f.Ranges, CSV: f.CSV})
	l.Steps, session = d.vary(steps, scope{}, wantedAfter)
	l.Users = int(cmp.Or(f.Users, defaultUsers))
	l.Lifetime = d.span("login.lifetime", f.Lifetime, 0)
	l.Refusal = d.checks("login.refused", &f.Refused.checkFile)
	for i, code := range f.Refused.Status {
		l.Refused = append(l.Refused, d.statusOf(index("login.refused.status", i), code))
	}
	switch {
	case l.Refused != nil:
	case d.transport.Protocol == model.GRPC:
		l.Refused = []int{grpcUnauthenticated}
	default:
		l.Refused = usualRefusals
	}
	return l, session
}

func (d *decoder) clients(f *clientsFile) model.Clients {
	if f == nil {
		return model.Clients{}
	}
	d.require("connections", keptConnections)
	if f.Clients == 0 {
		d.missing("connections.clients", "how many connections send the load, such as 40")
	}
	return model.Clients{Count: int(f.Clients), Lifetime: units.InSeconds(d.span("connections.lifetime", f.Lifetime, 0))}
}
