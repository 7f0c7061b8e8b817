package text

import (
	"cmp"

	"github.com/setpoint/setpoint/calibrate/result"
)

// Problem is a kind of finding as a clause, for a reader who will not get as far as its evidence.
func Problem(code result.Code) string { return cmp.Or(problems[code], "your config has a problem") }

var problems = map[result.Code]string{
	result.CPUNotASignal:           "CPU does not follow this service's load",
	result.ReadyBeforeUseful:       "new replicas get traffic before they can serve it well",
	result.ReadinessFailsUnderLoad: "an overloaded replica fails its readiness check",
	result.LivenessFailsUnderLoad:  "an overloaded replica fails its liveness check",
	result.CrashesUnderLoad:        "an overloaded replica crashes",
	result.ScaleInDropsWork:        "removing a replica loses work",
	result.SlowRequest:             "one kind of request misses the SLO",
	result.DownstreamBottleneck:    "something that the replicas share limits how far they can scale",
	result.ConnectionLimit:         "the database can run out of connections",
	result.Oscillation:             "the fleet can grow and shrink needlessly",
	result.MaxReached:              "max is too low",
	result.SpikeOutrunsScaling:     "a sharp rise is quicker than new replicas",
	result.TargetTooHigh:           "the autoscaler asks for too few replicas",
	result.LaunchStorm:             "starting many replicas at once overloads a dependency",
	result.RetryStorm:              "retries make an overload worse",
	result.FaultBreaksSLO:          "a fault in your scenario breaks the SLO",
	result.MemoryBlocksScaleIn:     "a memory target can keep the fleet from shrinking",
	result.StartupCPU:              "the CPU of starting replicas sets off more scaling",
	result.TooFewPartitions:        "the topic has too few partitions",
	result.ConnectionsKept:         "clients that keep their connections can leave new replicas idle",
	result.MissedInProduction:      "production missed its SLO",
	result.HistoryDisagrees:        "production does not behave as the load test did",
	result.OtherSettingsRun:        "production runs other settings than your file has",
	result.HarnessSaturated:        "the test machine spoiled a run",
}
