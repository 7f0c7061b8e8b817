package text

import (
	"fmt"

	"github.com/setpoint/setpoint/calibrate/result"
	"github.com/setpoint/setpoint/internal/units"
)

// These are about the requests, and about a service that already runs.
const (
	RatesCountRequests = "Every rate counts requests, as an autoscaler does: a flow of three steps counts three times."
	TrialBackedOff     = "backed off, since it was clearly past its SLO"
	RemoteIsNotScaled  = "The settings were simulated and not tried live, since Setpoint does not scale a service.url."
)

// LoginsWereMany has them as a share of the other requests.
func LoginsWereMany(share units.Share) string {
	return fmt.Sprintf("Users logged in again %.1f times for each 100 requests. That load is in the capacity, and "+
		"is not counted in its rate. If production has less of it, lower login.users.", 100*share)
}

// TryingRemote comes before the first request to a service.url.
func TryingRemote(replicas int) string {
	if replicas == 1 {
		return "trying each request"
	}
	return fmt.Sprintf("trying each request; the rates below are for each of %d replicas", replicas)
}

// RemoteMeasured says what the figures of a service.url rest on.
func RemoteMeasured(replicas int) string {
	return fmt.Sprintf("The figures assume that %s stayed behind the URL and had no other load. Latency includes the "+
		"network to it. Overload, scale-in and the limits of its database were not tried.", units.Count(replicas, "replica"))
}

// RemoteStartupAssumed is for a service.url whose start-up was not typed in.
func RemoteStartupAssumed(startup units.Seconds) string {
	return fmt.Sprintf("Start-up is assumed to take %s, since it cannot be seen through a URL. "+
		"Give yours as profile: {ready: 20s}.", startup)
}

// RemoteCPUUnread is for a service.url whose CPU is not known as a share of its request.
func RemoteCPUUnread(typed units.Share, inCores bool) string {
	switch {
	case typed > 0:
		return fmt.Sprintf("CPU is assumed to be %s of the request at capacity, as typed in, and to rise "+
			"in proportion to the load.", typed)
	case inCores:
		return "CPU cannot be a target until service.cpu says what a replica requests."
	}
	return "CPU is unknown, and so cannot be a target: the service's metrics have no process_cpu_seconds_total " +
		"for each replica. Give what it reads at capacity as profile: {cpu: 80%}."
}

// MoreProcessesThanReplicas is for a service.url that is not as it was described.
func MoreProcessesThanReplicas(processes, replicas int) string {
	return fmt.Sprintf("%d processes answered for the metrics, and service.replicas is %d. If it scaled, or has more "+
		"replicas, the capacity here is too high. If a replica has several processes, its CPU is too low.",
		processes, replicas)
}

const closeConnections = "gRPC servers call that MaxConnectionAge, and nginx keepalive_time."

// KeptConnectionsFinding is for connections that keep the settings from holding, or that may.
func KeptConnectionsFinding(k result.KeptConnections) string {
	if k.Count == 0 {
		return "These figures assume that each request is balanced afresh, but gRPC and HTTP/2 clients keep their " +
			"connections. Behind a plain Service or a network load balancer, new replicas would sit idle while the old " +
			"ones drown. Unless a proxy or a mesh balances each request, describe yours: " +
			"connections: {clients: 40, lifetime: 5m}."
	}
	lead := fmt.Sprintf("Each of %s stays with one replica %s, so new replicas sit idle while the old ones "+
		"carry the load. ", units.Count(k.Count, "client"), kept(k))
	switch {
	case k.Settings == nil:
		return lead + "The loads also fail where each request is balanced, so cure that first."
	case k.Longest == 0:
		return lead + fmt.Sprintf("No shorter lifetime is enough for %s, because so few clients cannot be spread "+
			"evenly. Balance each request, with a proxy or a mesh, and they hold.", keptSettings(k))
	}
	return lead + fmt.Sprintf("Close connections after %s at most, and %s hold. %s",
		k.Longest, keptSettings(k), closeConnections)
}

// KeptConnectionsHold is for connections that do no harm as they are.
func KeptConnectionsHold(k result.KeptConnections) string {
	said := fmt.Sprintf("Clients stay with one replica %s, and %s hold with that.", kept(k), keptSettings(k))
	if k.Lifetime > 0 && k.Longest > k.Lifetime {
		said += fmt.Sprintf(" They would up to %s.", k.Longest)
	}
	return said
}

func kept(k result.KeptConnections) string {
	if k.Lifetime == 0 {
		return "for good"
	}
	return "for " + k.Lifetime.String()
}

func keptSettings(k result.KeptConnections) string {
	if k.Yours {
		return "your settings"
	}
	s := k.Settings
	return fmt.Sprintf("the settings %s %s, min %d and max %d", s.Signal, s.Signal.Format(s.Target), s.Min, s.Max)
}
