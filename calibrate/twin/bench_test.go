package twin_test

import (
	"fmt"
	"math"
	"testing"
	"time"

	"github.com/setpoint/setpoint/calibrate/twin"
	"github.com/setpoint/setpoint/internal/units"
	"github.com/setpoint/setpoint/loadgen"
)

func BenchmarkTwinBesideEveryRequest(b *testing.B) {
	var worstBad, worstCost float64
	row := func(name string, d duel) {
		d.check(b, name)
		got, want := d.twin, d.reference
		worstBad = max(worstBad, 100*math.Abs(float64(got.bad-want.bad)))
		worstCost = max(worstCost, 100*math.Abs(got.replicaSeconds/want.replicaSeconds-1))
		fmt.Printf("%-100s bad %7s and %7s, replica-seconds %9.0f and %9.0f, %5.0f times faster\n",
			name, got.bad, want.bad, got.replicaSeconds, want.replicaSeconds, d.timesFaster())
	}
	loads := []string{
		"step: {from: 2500/s, to: 5000/s, at: 2m, hold: 8m, duration: 20m}",
		"spike: {base: 1700/s, peak: 5000/s, at: 2m, hold: 8m, duration: 20m}",
		"diurnal: {trough: 1000/s, peak: 5000/s, period: 20m}",
	}
	duels(b, loads, 3, row)
	s := services[0]
	day := s.duel(b, s.profile(), s.autoscalers()[0], "diurnal: {trough: 2000/s, peak: 8000/s}", 1)
	row("a day with a mean of 5,000/s", day)
	faster := day.timesFaster()
	if faster < 100 {
		b.Errorf("a day is only %.0f times faster", faster)
	}
	b.ReportMetric(faster, "times-faster")
	b.ReportMetric(worstBad, "worst-bad-points")
	b.ReportMetric(worstCost, "worst-replica-%")
}

func BenchmarkTwinCost(b *testing.B) {
	took := func(days int, capacity units.Rate) float64 {
		s := scenario(b, fmt.Sprintf(`slo: {latency: 250ms}
profile: {capacity: %[1]g/s, ready: 9s}
autoscaler: {signal: rps, target: %[2]g, max: 60}
loads: [{diurnal: {trough: 2x, peak: 9x}}]`, capacity, 0.7*capacity))
		l := s.Loads(capacity)[0]
		trace := loadgen.Recorded{Step: time.Minute}
		for t := time.Duration(0); t < time.Duration(days)*24*time.Hour; t += time.Minute {
			trace.Rates = append(trace.Rates, l.Shape.Rate(t))
		}
		l.Shape = trace
		least := time.Hour
		for range 7 {
			began := time.Now()
			sim := twin.New(s.Spec, s.Known.Profile, twin.Likely)
			if _, err := sim.Run(b.Context(), l, s.Autoscaler.Current, 1); err != nil {
				b.Fatal(err)
			}
			least = min(least, time.Since(began))
		}
		return least.Seconds()
	}
	week := took(7, 400)
	longer := took(70, 400) / week
	busier := took(7, 400_000) / week
	if longer > 13 || busier > 1.5 {
		b.Errorf("ten times the trace takes %.1f times as long, and a thousand times the rate %.1f", longer, busier)
	}
	b.ReportMetric(1000*week, "ms-a-week")
	b.ReportMetric(longer, "x-for-10x-trace")
	b.ReportMetric(busier, "x-for-1000x-rate")
}
