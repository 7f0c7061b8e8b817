package loadgen

import (
	"math/rand/v2"
	"net/http"
	"slices"
	"sort"
	"strings"
	"time"
)

// Request is one kind of request in the mix, or one step of a flow or of a login.
type Request struct {
	// Name is what reports call it. Requests with one name are counted together.
	Name string `json:"-"`
	// Method is empty for a gRPC call, whose Path names its method and whose Body is JSON.
	Method string
	// Path starts with a slash and may have a query.
	Path   string
	Header http.Header
	Body   []byte
	// Expect lists the good statuses. When it is empty, any 2xx is good, or gRPC's OK.
	Expect []int
	Weight float64
	// Vary, if set, fills in the path, the headers and the body each time.
	Vary *Variation `json:",omitempty"`

	// Latency, if set, replaces the traffic's.
	Latency time.Duration `json:",omitzero"`
	// An answer must pass every check, and have a value for every capture.
	Checks   []Check   `json:",omitempty"`
	Captures []Capture `json:",omitempty"`
	// Then makes it the first step of a flow. Each of these is sent when the one before has been answered.
	Then []Request `json:",omitempty"`
}

func (r Request) String() string {
	if r.IsGRPC() {
		return strings.TrimPrefix(r.Path, "/")
	}
	return r.Method + " " + r.Path
}

// IsGRPC reports whether it is a call of a method.
func (r *Request) IsGRPC() bool { return r.Method == "" }

// Accepts reports whether the status is an expected one.
func (r *Request) Accepts(status int) bool {
	switch {
	case len(r.Expect) > 0:
		return slices.Contains(r.Expect, status)
	case r.IsGRPC():
		return status == 0
	}
	return status/100 == 2
}

// Steps are the requests of its flow, from itself on.
func (r *Request) Steps() []*Request {
	steps := []*Request{r}
	for i := range r.Then {
		steps = append(steps, &r.Then[i])
	}
	return steps
}

// chooser returns a function that draws flows by weight. A lone request is a flow of one step.
func chooser(mix []Request, rng *rand.Rand) func() []*Request {
	flows := make([][]*Request, len(mix))
	upTo := make([]float64, len(mix))
	var total float64
	for i := range mix {
		flows[i] = mix[i].Steps()
		total += mix[i].Weight
		upTo[i] = total
	}
	return func() []*Request { return flows[sort.SearchFloat64s(upTo, rng.Float64()*total)] }
}

// meanSteps is the requests in a flow of the mix.
func meanSteps(mix []Request) float64 {
	var flows, later float64
	for _, r := range mix {
		flows += r.Weight
		later += r.Weight * float64(len(r.Then))
	}
	if later == 0 {
		return 1
	}
	return 1 + later/flows
}
