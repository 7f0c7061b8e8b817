package text

import (
	"fmt"

	"github.com/setpoint/setpoint/calibrate/result"
	"github.com/setpoint/setpoint/internal/model"
	"github.com/setpoint/setpoint/internal/units"
)

// ConfigFinding words a problem of a config. most is the largest fleet that was needed, or zero if none was played.
func ConfigFinding(p model.Reason, most int) string {
	switch p.Code {
	case model.FixedCount:
		return fixedCountFinding(p, most)
	case model.TwoAutoscalers:
		return fmt.Sprintf("The autoscaler %s scales the same workload, so each undoes the other. "+
			"Keep one, and move the other's metrics into it.", p.Name)
	case model.VerticalAutoscaler:
		return fmt.Sprintf("The VerticalPodAutoscaler %s changes the requests that your target is a percentage of. "+
			"Set its updateMode to Off, or keep it to a resource that you do not scale on.", p.Name)
	case model.ScalingOff:
		return fmt.Sprintf("Your file stops the autoscaler from scaling out, by %s, so no target would act. "+
			"Remove that to have it tuned.", p.Name)
	case model.ScalesOnSidecar:
		return fmt.Sprintf("The CPU metric is of the container %s, which looks like a sidecar, and a profile is "+
			"of the service. Point the metric at the service's container.", p.Name)
	case model.UnreadVariables:
		return fmt.Sprintf("The variables in %s are not read. If you deploy with them, your settings may differ from "+
			"those shown: name the file with --var-file, or autoscaler.varFiles in a scenario.", p.Name)
	case model.UnreadValues:
		return fmt.Sprintf("The values in %s are not read. If you deploy with them, your settings may differ from "+
			"those shown: name the file with --values, or autoscaler.values in a scenario.", p.Name)
	case model.MinLowered:
		return fmt.Sprintf("Your min is %d, but the module lowers it to desired_count, so the fleet can fall to %d. "+
			"Set desired_count to your min, as the diff does. The figures here take that as done.",
			p.Limit.Count, p.Seen.Count)
	case model.OldRevision:
		return fmt.Sprintf("Traffic goes to the revision %s, which keeps the settings that it was made with. "+
			"Those in this file act only on the share that you send to the newest revision.", p.Name)
	case model.NoRequest:
		if p.Signal == model.CPU {
			return fmt.Sprintf("The container %s has no CPU request, so Kubernetes cannot scale the pod on CPU. "+
				"Give it one.", p.Name)
		}
		return fmt.Sprintf("The container %s has no memory request, so the memory metric fails, "+
			"and while one fails the fleet never scales in. Give it one, or remove the metric.", p.Name)
	case model.AveragedQuery:
		return fmt.Sprintf("The query of the trigger %s gives one pod's figure, as avg(...) does, and KEDA divides it "+
			"by the replicas again, so the fleet stays far too small. Use sum(...), or metricType: Value.", p.Name)
	case model.ActivationTooHigh:
		return fmt.Sprintf("The trigger %s has an activation threshold of %d. Up to that, no replica is started "+
			"and the last one is stopped, so such work waits for good. Set it to 0, or keep one replica running.",
			p.Name, p.Seen.Count)
	case model.NotABacklog:
		return fmt.Sprintf("The trigger %s does not count the backlog. It counts %s. "+
			"Change the trigger, or say what it stands for in autoscaler.metrics.", p.Name, p.Cause.Name)
	case model.OverPartitions:
		return fmt.Sprintf("Max is %d, but there are only %s, and a consumer beyond those gets nothing. "+
			"Add partitions, or lower max.", p.Seen.Count, units.Count(p.Limit.Count, "partition"))
	}
	return string(p.Code)
}

func fixedCountFinding(p model.Reason, most int) string {
	effect := "Your file sets " + p.Name + ", so each apply of it sets the fleet's size"
	if p.Seen.Count > 0 {
		effect = fmt.Sprintf("Your file sets %s to %d, so each apply of it cuts the fleet to that", p.Name, p.Seen.Count)
	}
	if most > p.Seen.Count {
		effect += fmt.Sprintf(", from up to %d", most)
	}
	cure := "Remove the line."
	switch p.Name {
	case "replicas":
		cure = "Remove the line. Then run `kubectl apply set-last-applied -f` on the file before you apply it, " +
			"or the fleet falls to 1 one last time."
	case "desired_count":
		cure = "Add lifecycle { ignore_changes = [desired_count] } to the service."
	}
	return effect + ", until the autoscaler acts again. " + cure
}

// MemoryFinding is for a run whose fleet a memory target holds, or may.
func MemoryFinding(run result.Run, p model.Profile) string {
	const rule = "The fleet scales in only when memory agrees, and few services give memory back. "
	hours := func(s units.Seconds) string { return units.Number(float64(s) / 3600) }
	var target string
	for _, t := range run.Settings.Targets() {
		if t.Signal == model.Memory {
			target = t.Signal.Format(t.Value)
		}
	}
	m := run.Memory
	if m.Source == "" {
		return rule + fmt.Sprintf("Memory that stays near its target of %s holds the fleet, and above that it grows "+
			"to max. It is unknown here, so %s costs anything from %s to %s replica-hours. "+
			"Measure the service with service.memory, give profile.memory, or remove that target.",
			target, RunAndConfig(run), hours(m.Without), hours(m.AtMax))
	}
	after, _ := p.MemoryAt(0)
	evidence := rule + fmt.Sprintf("After a load, a replica holds %s of its request (%s), against a target of %s. "+
		"So %s costs %s replica-hours with that target, and %s without.", model.Memory.Format(after), m.Source, target,
		RunAndConfig(run), hours(run.ReplicaSeconds), hours(m.Without))
	if m.Source == model.Assumed {
		evidence += fmt.Sprintf(" If it holds more, the cost is up to %s.", hours(m.AtMax))
	}
	return evidence + " Remove that target, or raise the request."
}

// MemoryFixesTheFleet is for a fixed fleet that wins only because of a memory target.
func MemoryFixesTheFleet(replicas int) string {
	return fmt.Sprintf("Your memory target keeps the fleet from scaling in, so a fixed one of %d is cheapest. "+
		"Remove that target or raise the request, and tune again.", replicas)
}

// AddedMetric is for a signal that the diff adds to a Kubernetes object, and that the cluster does not have by itself.
func AddedMetric(name string, platform model.Platform) string {
	check := "Have a metrics adapter serve it before you apply the diff"
	if platform == model.KEDA {
		check = "Check its address and query before you apply the diff"
	}
	return fmt.Sprintf("The diff adds the metric %s. %s: while one cannot be read, the fleet never scales in.",
		name, check)
}

// GraceFinding is for jobs that outlast the grace period.
func GraceFinding(job, grace, needed units.Seconds) string {
	return fmt.Sprintf("A job takes %s, and a worker that is scaled in is killed after a grace period of %s, "+
		"so each scale-in loses work. Raise terminationGracePeriodSeconds to %.0f.", job, grace, float64(needed))
}

// StartupCPUFinding is for replicas that were added for the CPU of others that were starting.
func StartupCPUFinding(run result.Run, at units.Seconds, reached, needed int) string {
	return fmt.Sprintf("On %s, the fleet grew to %d at %s, where %d were enough, since new replicas were ready while "+
		"still cold and their start-up CPU counted as load. Have the readiness check pass only once a replica is warm.",
		RunAndConfig(run), reached, at, needed)
}

// PartitionsFinding is for a run that failed with a consumer on every partition.
func PartitionsFinding(run result.Run, p model.Profile) string {
	return fmt.Sprintf("On %s, all %d partitions had a consumer, and those take only %s. "+
		"Add partitions, or make each consumer take more.", RunAndConfig(run), p.Partitions, p.FleetCapacity(p.Partitions))
}

// ByHand words a change that is not in the diff.
func ByHand(e model.Edit) string {
	if e.Value == "" {
		return fmt.Sprintf("In %s, remove %s.", e.Where, e.Setting)
	}
	return fmt.Sprintf("In %s, set %s to %s.", e.Where, e.Setting, e.Value)
}

// ByHandLead goes above those.
const ByHandLead = "No diff can make these changes, so make them by hand. The settings were tested with them."

// DiffAbove is for a diff that reaches outside the config's folder.
func DiffAbove(folder string) string {
	return fmt.Sprintf("The diff changes files outside the config's folder, so apply it in %s from there. "+
		"Check that nothing else you deploy shares them.", folder)
}

// What else a diff may do.
const (
	DiffIsShared = "The diff changes more than your file of variables, so it may change other environments too. " +
		"Read a plan for each."
	DiffCopies = "The diff copies a whole list into your values file, since Helm replaces lists whole. " +
		"That may hold secrets, so it is shown only in config/tuned.diff."
)
