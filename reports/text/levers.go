package text

import (
	"fmt"
	"strings"
	"time"

	"github.com/setpoint/setpoint/calibrate/result"
	"github.com/setpoint/setpoint/internal/model"
	"github.com/setpoint/setpoint/internal/units"
)

// LeverIdea is a change beyond the settings, before it is known what it saves.
type LeverIdea struct{ name, change string }

// Saves is the lever if it allows cheaper settings.
func (l LeverIdea) Saves(saving units.Share, allows model.Settings) *result.Lever {
	detail := fmt.Sprintf("%s. That allows %s.", l.change, targetAndMin(allows))
	return &result.Lever{Name: l.name, Saving: &saving, Detail: detail}
}

// SavesNothing is the lever if it does not.
func (l LeverIdea) SavesNothing() *result.Lever {
	return &result.Lever{Name: l.name, Saving: new(units.Share(0)), Detail: l.change + "."}
}

// FasterStartLever shortens the time from ordering a replica until it is useful.
func FasterStartLever(faster, present units.Seconds) LeverIdea {
	detail := fmt.Sprintf("A new replica would serve well after %s, in place of %s", faster, present)
	return LeverIdea{"A faster start", detail}
}

// WarmPoolLever keeps some replicas prepared.
func WarmPoolLever(size int, running bool) LeverIdea {
	kept := "stopped, and their disks not counted"
	if running {
		kept = "running, and so counted"
	}
	return LeverIdea{"A warm pool", fmt.Sprintf("A pool of %d would be kept %s", size, kept)}
}

// EventScheduleLever raises min ahead of some loads.
func EventScheduleLever(replicas int, loads []string) LeverIdea {
	change := fmt.Sprintf("Min would be raised to %d ahead of %s, if you know when. Those hours are not counted",
		replicas, strings.Join(loads, ", "))
	return LeverIdea{"A schedule for events", change}
}

// LearntAndJudged is how a trace was split: the days that a lever learnt from, and the time that it was judged on.
type LearntAndJudged struct {
	Load       string
	DaysLearnt int
	Judged     time.Duration
}

func (l LearntAndJudged) days() string {
	return fmt.Sprintf("from the first %s of %s, and judged on the next %s",
		units.Count(l.DaysLearnt, "day"), Load(l.Load), units.InSeconds(l.Judged))
}

// DailyScheduleLever raises min for the same hours of each day.
func DailyScheduleLever(s model.Schedule, split LearntAndJudged) LeverIdea {
	change := fmt.Sprintf("Min would be %d from %s to %s UTC, as taken %s", s.Min, s.From, s.To, split.days())
	return LeverIdea{"A daily schedule", change}
}

const predictionLeverName = "Prediction"

// PredictionLever switches the platform's forecast on.
func PredictionLever(split LearntAndJudged) LeverIdea {
	return LeverIdea{predictionLeverName, "The forecast is learnt " + split.days()}
}

// PredictionNotJudged stands for that lever where no trace is long enough.
func PredictionNotJudged() *result.Lever {
	return &result.Lever{
		Name:   predictionLeverName,
		Detail: "It needs a trace of two days or more: some to learn from, and others to be judged on.",
	}
}

// ScheduleLeverRule is the rule of a decision that a lever's schedule raised. A controller fills in its %d.
const ScheduleLeverRule = "a schedule keeps %d"
