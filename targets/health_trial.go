package targets

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"sync"
	"time"

	"github.com/setpoint/setpoint/internal/model"
	"github.com/setpoint/setpoint/internal/units"
)

// Probe makes a check of a ready replica three times a second, for a time. It returns nil
// if there is no such check, or it fails from the start.
func (f *Fleet) Probe(ctx context.Context, c *model.HealthCheck, d time.Duration) *model.Probes {
	const apart = time.Second / 3 // assumed to date a failure well enough, and to add no load
	serving := f.Serving()
	if c == nil || len(serving) == 0 {
		return nil
	}
	answers := make([]error, max(1, d/apart))
	var probes sync.WaitGroup
	for i := 0; i < len(answers) && ctx.Err() == nil; i++ {
		probes.Go(func() { answers[i] = probeOnce(ctx, *c, f.client.probe(serving[0].Addr, c.Path)) })
		time.Sleep(apart)
	}
	probes.Wait()
	if answers[0] != nil {
		return nil
	}
	return tallyProbes(answers, apart, c.Timeout)
}

// tallyProbes dates the failures from where they came to outnumber the passes for good.
func tallyProbes(answers []error, apart time.Duration, timeout units.Seconds) *model.Probes {
	const lasting = 3 // assumed: fewer may be chance
	p := &model.Probes{Asked: len(answers)}
	var lead, most, first int
	for i, err := range slices.Backward(answers) {
		if err == nil {
			lead--
			continue
		}
		p.Failed++
		p.Last = cmp.Or(p.Last, failureText(err, timeout))
		lead++
		if lead > most {
			most = lead
			first = i
		}
	}
	if most < lasting {
		return p
	}
	p.From = units.InSeconds(time.Duration(first) * apart)
	if !isRefusal(answers[first]) {
		p.Timeout = timeout
	}
	return p
}

func failureText(err error, timeout units.Seconds) string {
	if status, refused := errors.AsType[statusError](err); refused {
		return "answered " + string(status)
	}
	return "gave no answer within " + timeout.String()
}
