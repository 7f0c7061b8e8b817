package model

// Work is a kind of work. Its fields are all that differs between the kinds, outside their drivers and their plants.
type Work struct {
	// Unit is one piece of it, Delay the time that the SLO is on, and Replica what does it.
	Unit, Delay, Replica string
	// Held is the signal of what has arrived and is not yet done.
	Held Signal
	// Signals follow its load and need nothing from the service, the best first.
	Signals []Signal
	// SharedQueue is set if it waits in one queue, from which replicas take it when they are free.
	// Otherwise a balancer sends each replica its share.
	SharedQueue bool
}

// The kinds of work.
var (
	Requests = Work{
		Unit: "request", Delay: "latency", Replica: "replica",
		Held: Concurrency, Signals: []Signal{RPS, CPU},
	}
	Jobs = Work{
		Unit: "job", Delay: "wait", Replica: "worker",
		Held: Backlog, Signals: []Signal{Backlog}, SharedQueue: true,
	}
)
