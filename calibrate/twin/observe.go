package twin

import (
	"time"

	"github.com/setpoint/setpoint/calibrate/loop"
	"github.com/setpoint/setpoint/controller"
	"github.com/setpoint/setpoint/internal/model"
	"github.com/setpoint/setpoint/loadgen"
)

// observe reads the fleet as the live plant does. held is what the load has waiting, and is
// shared out over the replicas as the answers are, unless it is a queue's.
func (f *fleet) observe(w *loadgen.Window, held controller.Reading) loop.Snapshot {
	seconds := w.Length.Seconds()
	f.readings = append(f.readings[:0],
		controller.Reading{Signal: model.RPS, Value: float64(w.Offered+w.Retried) / seconds},
		held,
		controller.Reading{Signal: model.Tail, Value: w.Tail.Seconds()},
	)
	for _, u := range w.Usage {
		f.addReading(u.Signal, u.Mean())
	}
	f.seen.T = f.now
	f.seen.Totals = f.readings
	f.seen.Groups = f.seen.Groups[:0]

	ready := float64(f.readyAt(f.now))
	f.stir(int(ready))
	answerRate := float64(w.Served+w.Refused) / seconds
	for _, c := range f.cohorts {
		g := controller.Group{
			Count:    c.count,
			Launched: c.launched <= f.now,
			Ready:    c.readyAt(f.now),
			Age:      max(0, f.now-c.launched),
			ReadyFor: max(0, f.now-c.ready),
		}
		if c.unreadySince > 0 {
			g.UnreadyFor = f.now - c.unreadySince + time.Nanosecond // never zero, which means ready
		}
		first := len(f.readings)
		if g.Ready {
			f.addReading(model.RPS, answerRate/ready)
			f.addReading(held.Signal, held.Value/ready)
		}
		if c.ready <= f.now {
			f.addOwnReadings(c)
		} else if g.Launched && f.start.bootCPU > 0 {
			f.addReading(model.CPU, f.start.bootCPU)
		}
		g.Readings = f.readings[first:]
		f.seen.Groups = append(f.seen.Groups, g)
	}
	return f.seen
}

func (f *fleet) addReading(s model.Signal, value float64) {
	f.readings = append(f.readings, controller.Reading{Signal: s, Value: value})
}

// addOwnReadings adds those that a replica reports itself.
func (f *fleet) addOwnReadings(c *cohort) {
	for _, curve := range f.signals.own {
		f.addReading(curve.signal, f.read(curve, c))
	}
	if memory := f.signals.memory; memory != nil && f.onMemory {
		f.addReading(model.Memory, memory.at(c.work.expected/max(c.work.seconds, nearZero)))
	}
	for _, s := range f.unread {
		f.addReading(s, 0)
	}
}

// read takes the curve at the noiseless rate and lets chance move it in proportion,
// since a curve of long trials says nothing of how a second's readings bend.
func (f *fleet) read(curve *curve, c *cohort) float64 {
	w := c.work
	if f.Sampled {
		w = c.sampledWork(f.sampleAge)
	}
	idle := curve.readings[0]
	if w.expected <= 0 || f.pausedFor(f.now-step) > 0 {
		return idle
	}
	noisy := idle + (curve.at(w.expected/w.seconds)-idle)*w.done/w.expected
	if curve.signal == model.CPU {
		noisy = f.stirred(noisy, c)
	}
	reading := min(noisy, curve.readings[curveSteps])
	// A replica that waits for its dependencies does not work itself.
	overloaded := curve.overload * f.saturation / f.queue.saturation
	return reading + c.distress*(overloaded-reading)
}
