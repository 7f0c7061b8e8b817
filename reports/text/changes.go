package text

import (
	"fmt"
	"time"

	"github.com/setpoint/setpoint/calibrate/result"
	"github.com/setpoint/setpoint/internal/model"
	"github.com/setpoint/setpoint/internal/units"
)

// The progress lines of a comparison in turns.

// TurnsTakenAt gives the rate that both sides can bear.
func TurnsTakenAt(rate units.Rate, sideBySide bool) string {
	how := "in turns"
	if sideBySide {
		how = "side by side"
	}
	return fmt.Sprintf("the two are loaded %s; latency and start-up are taken at %s", how, rate)
}

// TurnsOfSaturation gives what each side completed.
func TurnsOfSaturation(base, other units.Rate) string {
	return fmt.Sprintf("saturation: base %s, new %s", base, other)
}

// TurnsOfStart gives the times of two new replicas.
func TurnsOfStart(base, other units.Seconds) string {
	return fmt.Sprintf("start-up: base %s, new %s", base, other)
}

// Why a change is inconclusive, and what would settle it.

// ChangeLacksBase is for a figure that the base does not have.
func ChangeLacksBase() string { return changeLacks("the base") }

// ChangeLacksNew is for a figure that only the base has.
func ChangeLacksNew() string { return changeLacks("the new side") }

func changeLacks(side string) string {
	return "there are no samples of it on " + side + ": measure it on both"
}

// ChangeOfLowerBound is for a ceiling that one side never reached.
func ChangeOfLowerBound() string {
	return "only one side reached it: measure on a larger machine, or with a higher limits.maxReplicas"
}

// ChangeNeedsTurns is for two sides that were measured apart.
func ChangeNeedsTurns() string {
	return "one measurement of each side is too rough: " +
		"compare the two scenarios, so that they are measured in turns, or measure with more --effort"
}

// ChangeNearTolerance is for one that no reasonable time would settle.
func ChangeNearTolerance(tolerance units.Share, longest time.Duration) string {
	return fmt.Sprintf("it is too near the tolerance of %s for %s to settle: "+
		"use a quieter machine, or another --tolerance", tolerance, units.InSeconds(longest))
}

// ChangeNeedsTime is for one that more turns would settle.
func ChangeNeedsTime(minutes int) string {
	return fmt.Sprintf("about %d minutes would settle it: --time %[1]dm", minutes)
}

// ChangeOfTinyLoad is for a load whose runs have no verdicts.
func ChangeOfTinyLoad() string {
	return "the load has too few requests for a verdict: make it longer or larger"
}

// ChangeWithinNoise is for a load whose outcome differs between the ends of the measured change.
func ChangeWithinNoise() string {
	return "it turns on a change of speed or start-up that is within the noise: " +
		"more --time or --effort would narrow that"
}

// ChangeVariesBySeed is for a load whose outcome is left to chance.
func ChangeVariesBySeed() string {
	return "it differs from seed to seed, so the settings are on the edge: `setpoint tune` finds some with a margin"
}

// Why two results cannot be held against each other.

// ResultsDifferInSLO gives both objectives.
func ResultsDifferInSLO(base, other model.SLO) string {
	describe := func(s model.SLO) string { return fmt.Sprintf("%s and no breach over %s", s, s.MaxBreach) }
	return "their SLOs differ: " + describe(base) + ", and " + describe(other)
}

// ResultsDifferInSource is for a pair of which only one was measured.
func ResultsDifferInSource() string { return "one profile is measured and the other typed in" }

// ResultsDifferInMachine gives both machines.
func ResultsDifferInMachine(base, other result.Machine) string {
	describe := func(m result.Machine) string {
		if m.Remote {
			return "those behind a URL"
		}
		if m.Cluster != "" {
			return "the cluster " + m.Cluster
		}
		return fmt.Sprintf("%s with %s (%s/%s)", m.CPU, units.Count(m.Cores, "core"), m.OS, m.Arch)
	}
	return "they were measured on unlike machines: " + describe(base) + ", and " + describe(other)
}

// ResultsDifferInRuntime is for replicas that ran in different ways.
func ResultsDifferInRuntime() string { return "one ran in Docker and the other as local processes" }

// ResultsDifferInRequests is for different mixes.
func ResultsDifferInRequests() string { return "they were sent different requests" }

// ResultsDifferInCPULimit is for replicas of different sizes.
func ResultsDifferInCPULimit() string { return "their replicas had different CPU limits" }

// ResultsDifferInRescaling is for a pair of which only one was rescaled.
func ResultsDifferInRescaling() string { return "only one is rescaled to production" }

// ResultsDifferInCPURequest is for a pair from a cluster, where the request decides what a replica gets.
func ResultsDifferInCPURequest() string { return "their replicas had different CPU requests" }
