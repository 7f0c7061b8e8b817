// Package production makes up histories whose truth is known. Its autoscaler is the HPA's documented formula
// and window, written apart from the model that Setpoint has of it.
package production

import (
	"cmp"
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"strings"
	"time"
)

// Period is the time between samples.
const Period = 15 * time.Second

// Service is a Deployment under an HPA on CPU. Its functions take the time since its history began.
type Service struct {
	Namespace, Name string
	Rate            func(time.Duration) float64
	// Cost is the CPU seconds of a request. Idle and Request are in cores.
	Cost          func(time.Duration) float64
	Idle, Request float64
	// Target is in percent.
	Target func(time.Duration) float64
	// TargetInCores has a table record the request in place of the target, as such an HPA's does.
	TargetInCores bool
	Min, Max      int
	Startup       time.Duration
	// Limit, if set, is the rate on a replica from which its requests are slow.
	Limit float64
}

// Always is a figure that does not change.
func Always(v float64) func(time.Duration) float64 { return func(time.Duration) float64 { return v } }

// Until is one figure up to a time, and another from then on.
func Until(at time.Duration, before, after float64) func(time.Duration) float64 {
	return func(t time.Duration) float64 {
		if t < at {
			return before
		}
		return after
	}
}

// Wave runs from a trough to a crest and back in each period.
func Wave(trough, crest float64, period time.Duration) func(time.Duration) float64 {
	return func(t time.Duration) float64 {
		return trough + (crest-trough)*(1-math.Cos(2*math.Pi*float64(t)/float64(period)))/2
	}
}

// Shop takes 4 ms of CPU for a request, and needs from 4 replicas to 18 in each period.
func Shop(period time.Duration) Service {
	return Service{
		Namespace: "shop", Name: "web", Rate: Wave(200, 1000, period), Cost: Always(0.004), Idle: 0.02, Request: 0.5,
		Target: Always(50), Min: 2, Max: 30, Startup: 30 * time.Second,
	}
}

// The latencies of a replica below its limit, and above it.
const (
	Quick = 80 * time.Millisecond
	Slow  = 2 * time.Second
)

// Sample is the fleet for one period.
type Sample struct {
	T               time.Duration
	Rate            float64
	Replicas, Ready int
	// Cores is what each ready replica uses.
	Cores, Target float64
	Latency       time.Duration
}

// Run is its history.
func (s Service) Run(length time.Duration) (all []Sample) {
	const tolerance, window, noise = 0.1, 5 * time.Minute, 0.01
	rng := rand.New(rand.NewPCG(1, 0))
	bounded := func(n float64) int { return min(max(s.Min, int(math.Ceil(n))), s.Max) }
	// readyAt has the time for each replica.
	readyAt := make([]time.Duration, bounded(s.Rate(0)*s.Cost(0)/(s.Target(0)/100*s.Request-s.Idle)))
	wanted := []int{len(readyAt)}
	for t := time.Duration(0); t < length; t += Period {
		now := Sample{T: t, Rate: s.Rate(t), Replicas: len(readyAt), Target: s.Target(t), Latency: Quick}
		now.Ready, _ = slices.BinarySearch(readyAt, t+1)
		each := now.Rate / float64(now.Ready)
		now.Cores = (s.Idle + each*s.Cost(t)) * (1 + noise*rng.NormFloat64())
		if s.Limit > 0 && each > s.Limit {
			now.Latency = Slow
		}
		all = append(all, now)

		proposal := now.Replicas
		ratio := 100 * now.Cores / s.Request / now.Target * float64(now.Ready) / float64(now.Replicas)
		if ratio > 1+tolerance || ratio < 1-tolerance && now.Ready == now.Replicas {
			proposal = bounded(ratio * float64(now.Replicas))
		}
		wanted = append(wanted[max(0, len(wanted)+1-int(window/Period)):], proposal)
		readyAt = readyAt[:min(len(readyAt), slices.Max(wanted))]
		for len(readyAt) < slices.Max(wanted) {
			readyAt = append(readyAt, t+Period+s.Startup)
		}
	}
	return all
}

// CSV has every sample, with all of its figures.
func (s Service) CSV(start time.Time, samples []Sample) string {
	var b strings.Builder
	last := "target"
	if s.TargetInCores {
		last = "cpu_request_cores"
	}
	b.WriteString("time,requests_per_second,replicas,ready_replicas,cpu_percent_of_request,latency_ms," + last + "\n")
	for _, now := range samples {
		setting := now.Target
		if s.TargetInCores {
			setting = s.Request
		}
		fmt.Fprintf(&b, "%s,%.2f,%d,%d,%.2f,%d,%g\n", start.Add(now.T).Format(time.RFC3339),
			now.Rate, now.Replicas, now.Ready, 100*now.Cores/s.Request, now.Latency.Milliseconds(), setting)
	}
	return b.String()
}

// Manifest has its HPA at a target, and its Deployment.
func (s Service) Manifest(target float64) string {
	return fmt.Sprintf(`apiVersion: autoscaling/v2
kind: HorizontalPodAutoscaler
metadata: {name: %[1]s, namespace: %[2]s}
spec:
  scaleTargetRef: {apiVersion: apps/v1, kind: Deployment, name: %[1]s}
  minReplicas: %[3]d
  maxReplicas: %[4]d
  metrics:
    - type: Resource
      resource: {name: cpu, target: {type: Utilization, averageUtilization: %[5]g}}
---
apiVersion: apps/v1
kind: Deployment
metadata: {name: %[1]s, namespace: %[2]s}
spec:
  template:
    spec:
      containers:
        - name: app
          resources: {requests: {cpu: %[6]g}, limits: {cpu: %[7]g}}
`, s.Name, cmp.Or(s.Namespace, "default"), s.Min, s.Max, target, s.Request, 2*s.Request)
}
