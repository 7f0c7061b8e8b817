package controller

import "time"

// Supply is what stands between ordering a replica and launching it.
type Supply struct {
	// Provisioning is what production always adds: scheduling, image pull, VM boot.
	Provisioning time.Duration
	Probe        Probe
	Nodes        *Nodes
}

// Nodes is a cluster that adds a node for the pods that do not fit.
type Nodes struct {
	// Spare is the pods that fit beside a settled fleet, and Pods those on a new node.
	Spare, Pods int
	Delay       time.Duration
}

// Longest is the most that is added to a replica that boots in this time.
func (s Supply) Longest(boot time.Duration) time.Duration {
	d := s.Provisioning + s.Probe.Lag(boot)
	if s.Nodes != nil {
		d += s.Nodes.Delay
	}
	return d
}
