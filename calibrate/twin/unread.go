package twin

import (
	"slices"

	"github.com/setpoint/setpoint/controller"
	"github.com/setpoint/setpoint/internal/model"
	"github.com/setpoint/setpoint/reports/text"
)

// Unread lists the signals that a config scales on and the profile has no readings
// of. The twin reads them as zero.
func (t *Twin) Unread(c controller.Config) (all []model.Signal) {
	settings := c.Settings()
	signals := settings.Signals()
	for _, limit := range settings.Guardrails.Downstream {
		signals = append(signals, limit.Signal)
	}
	for _, s := range signals {
		if _, known := t.signals.at(s, 0); !known && !t.readsDownstream(s) {
			all = append(all, s)
		}
	}
	return all
}

// UnreadError is a config that scales on a signal of which the profile has no readings.
type UnreadError struct{ Signal model.Signal }

func (e UnreadError) Error() string { return text.Unread(e.Signal) }

// CheckSupported returns an UnreadError if the twin cannot play a config.
func (t *Twin) CheckSupported(c controller.Config) error {
	unread := t.Unread(c)
	isRead := func(s model.Signal) bool { return !slices.Contains(unread, s) }
	anyRead := slices.ContainsFunc(c.Settings().Signals(), isRead)
	for _, s := range unread {
		// These come beside the signal that does the scaling.
		beside := s == model.Memory || slices.Contains(c.Traits().Builtin, s)
		if !beside || !anyRead {
			return UnreadError{Signal: s}
		}
	}
	return nil
}
