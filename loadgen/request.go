package loadgen

import (
	"math/rand/v2"
	"net/http"
	"slices"
	"sort"
)

// Request is one kind of request in the mix.
type Request struct {
	// Name is what reports call it. Requests with one name are counted together.
	Name   string `json:"-"`
	Method string
	// Path starts with a slash and may have a query.
	Path   string
	Header http.Header
	Body   []byte
	// Expect lists the good statuses. When it is empty, any 2xx is good.
	Expect []int
	Weight float64
	// Vary, if set, fills in the path, the headers and the body each time.
	Vary *Variation `json:",omitempty"`
}

func (r Request) String() string { return r.Method + " " + r.Path }

// Accepts reports whether the status is an expected one.
func (r Request) Accepts(status int) bool {
	if len(r.Expect) == 0 {
		return status/100 == 2
	}
	return slices.Contains(r.Expect, status)
}

// chooser returns a function that draws requests by weight, and their values.
func chooser(mix []Request, rng *rand.Rand) func() *Request {
	upTo := make([]float64, len(mix))
	var total float64
	for i, r := range mix {
		total += r.Weight
		upTo[i] = total
	}
	return func() *Request {
		r := &mix[sort.SearchFloat64s(upTo, rng.Float64()*total)]
		if r.Vary != nil {
			return r.Draw(rng.Int64N)
		}
		return r
	}
}
